/* Part of gc.h: the lock, stacks, threads and fork. */

/* Calls function(client_data) under the lock, so that no collection overlaps it. */
GC_API void *GC_call_with_alloc_lock(GC_fn_type function, void *client_data) GC_ATTR_NONNULL(1);

/* The lock is not recursive. */
#ifdef GC_THREADS
GC_API void GC_alloc_lock(void);
GC_API void GC_alloc_unlock(void);
#else
#define GC_alloc_lock() (void)0
#define GC_alloc_unlock() (void)0
#endif

/* The bottom of a stack is where its oldest frame is: its highest address. */
struct GC_stack_base {
  void *mem_base;
};

/* Asks the system for the calling thread's bottom. Returns GC_SUCCESS or GC_UNIMPLEMENTED. */
GC_API int GC_get_stack_base(struct GC_stack_base *bottom) GC_ATTR_NONNULL(1);

/* Calls function with a bottom that covers function's own frames. */
typedef void *(*GC_stack_base_func)(struct GC_stack_base *bottom, void *argument);
GC_API void *GC_call_with_stack_base(GC_stack_base_func function, void *argument) GC_ATTR_NONNULL(1);

/* Gives the bottom that the collector uses for this thread, and returns a handle to the thread. */
GC_API void *GC_get_my_stackbottom(struct GC_stack_base *bottom) GC_ATTR_NONNULL(1);

/* Changes the bottom of a thread (NULL is the caller) that switches stacks.
 * After initialization the caller must hold the lock. */
GC_API void GC_set_stackbottom(void *handle, const struct GC_stack_base *bottom) GC_ATTR_NONNULL(2);

/* The bottom of the main thread. */
GC_API GC_ATTR_DEPRECATED char *GC_stackbottom;

/* Calls a function that does not touch the heap. Collections meanwhile neither
 * interrupt the thread nor scan the function's frames. */
GC_API void *GC_do_blocking(GC_fn_type function, void *client_data) GC_ATTR_NONNULL(1);

/* From inside GC_do_blocking, calls a function that may use the heap again. */
GC_API void *GC_call_with_gc_active(GC_fn_type function, void *client_data) GC_ATTR_NONNULL(1);

/* Allows marking on helper threads. */
GC_API void GC_start_mark_threads(void);

/* Before GC_INIT(): 1 asks for fork handlers, and -1 promises that the program
 * brackets each fork with the three calls below. */
GC_API void GC_set_handle_fork(int mode);
GC_API void GC_atfork_prepare(void);
GC_API void GC_atfork_parent(void);
GC_API void GC_atfork_child(void);

#ifdef GC_THREADS

/* Registration, for threads that GC_pthread_create did not make. A thread whose
 * GC_register_my_thread returned GC_SUCCESS, and not GC_DUPLICATE, unregisters
 * before it ends. */
GC_API void GC_allow_register_threads(void);
GC_API int GC_register_my_thread(const struct GC_stack_base *bottom) GC_ATTR_NONNULL(1);
GC_API int GC_unregister_my_thread(void);
GC_API int GC_thread_is_registered(void);

/* Declares the calling thread's ordinary stack and its signal stack. */
GC_API void GC_register_altstack(void *stack, GC_word stack_size, void *signal_stack,
                                 GC_word signal_stack_size);

/* The signals that stop and restart threads. Set them before GC_INIT(). */
GC_API void GC_set_suspend_signal(int number);
GC_API int GC_get_suspend_signal(void);
GC_API void GC_set_thr_restart_signal(int number);
GC_API int GC_get_thr_restart_signal(void);

/* Stop and restart every other thread. The lock is held in between. */
GC_API void GC_stop_world_external(void);
GC_API void GC_start_world_external(void);

/* May replace a stopped thread's stack pointer before its stack is scanned.
 * It runs under the lock, and thread is a pthread_t. */
typedef void (*GC_sp_corrector_proc)(void **stack_pointer, void *thread);
GC_API void GC_set_sp_corrector(GC_sp_corrector_proc corrector);
GC_API GC_sp_corrector_proc GC_get_sp_corrector(void);

/* Before GC_INIT(): how many threads mark, the collecting one included. Zero means automatic. */
GC_API void GC_set_markers_count(unsigned count);

/* How many threads mark beside the collecting one. */
GC_API int GC_get_parallel(void);
GC_API GC_ATTR_DEPRECATED int GC_parallel;

#endif
