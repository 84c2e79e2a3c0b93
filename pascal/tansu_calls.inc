{ The library's calls. gc.h and tansu.h describe them. }

type
  GC_finalization_proc = procedure(Target, Data: Pointer); cdecl;
  tansu_destructor = procedure(Instance: Pointer); cdecl;
  tansu_weak = type PtrUInt;
  tansu_weak_table = type Pointer;

var
  GC_gc_no: PtrUInt external name 'GC_gc_no';

procedure GC_init; cdecl; external;
function GC_get_all_interior_pointers: LongBool; cdecl; external;

function GC_malloc(Size: PtrUInt): Pointer; cdecl; external;
function GC_malloc_atomic(Size: PtrUInt): Pointer; cdecl; external;
function GC_malloc_uncollectable(Size: PtrUInt): Pointer; cdecl; external;
function GC_realloc(Block: Pointer; Size: PtrUInt): Pointer; cdecl; external;
procedure GC_free(Block: Pointer); cdecl; external;
function GC_base(Address: Pointer): Pointer; cdecl; external;
function GC_size(Block: Pointer): PtrUInt; cdecl; external;
function GC_is_heap_ptr(Address: Pointer): LongBool; cdecl; external;

procedure GC_gcollect; cdecl; external;
procedure GC_gcollect_and_unmap; cdecl; external;
function GC_collect_a_little: LongBool; cdecl; external;
procedure GC_enable_incremental; cdecl; external;
procedure GC_disable; cdecl; external;
procedure GC_enable; cdecl; external;
function GC_is_disabled: LongBool; cdecl; external;
function GC_expand_hp(Size: PtrUInt): LongBool; cdecl; external;
procedure GC_set_max_heap_size(Size: PtrUInt); cdecl; external;
procedure GC_set_free_space_divisor(Divisor: PtrUInt); cdecl; external;
procedure GC_add_roots(Start, Limit: Pointer); cdecl; external;
procedure GC_remove_roots(Start, Limit: Pointer); cdecl; external;
procedure GC_noop1(Value: Pointer); cdecl; external;

procedure GC_register_finalizer(Target: Pointer; Finalizer: GC_finalization_proc; Data: Pointer;
  OldFinalizer, OldData: PPointer); cdecl; external;
procedure GC_register_finalizer_no_order(Target: Pointer; Finalizer: GC_finalization_proc; Data: Pointer;
  OldFinalizer, OldData: PPointer); cdecl; external;
function GC_invoke_finalizers: LongInt; cdecl; external;

function GC_get_gc_no: PtrUInt; cdecl; external;
function GC_get_heap_size: PtrUInt; cdecl; external;
function GC_get_free_bytes: PtrUInt; cdecl; external;
function GC_get_memory_use: PtrUInt; cdecl; external;
function GC_get_bytes_since_gc: PtrUInt; cdecl; external;
function GC_get_total_bytes: PtrUInt; cdecl; external;

function tansu_version: PAnsiChar; cdecl; external;
function tansu_step(Microseconds: LongWord): LongBool; cdecl; external;
procedure tansu_idle; cdecl; external;
function tansu_pin(Target: Pointer): LongBool; cdecl; external;
procedure tansu_unpin(Target: Pointer); cdecl; external;
function tansu_snapshot(Path: PAnsiChar): LongInt; cdecl; external;
procedure tansu_scan_unaligned; cdecl; external;
procedure tansu_scan_all_memory(Enable: LongInt); cdecl; external;

function tansu_make_weak(Target: Pointer): tansu_weak; cdecl; external;
function tansu_weak_get(Reference: tansu_weak): Pointer; cdecl; external;
procedure tansu_clear_weak(Target: Pointer); cdecl; external;
function tansu_new_weak_table: tansu_weak_table; cdecl; external;
function tansu_weak_table_put(Table: tansu_weak_table; Key, Value: Pointer): LongBool; cdecl; external;
function tansu_weak_table_get(Table: tansu_weak_table; Key: Pointer): Pointer; cdecl; external;
function tansu_weak_table_keys(Table: tansu_weak_table; Keys: PPointer; Room: PtrUInt): PtrUInt; cdecl; external;

function tansu_alloc_instance(Size: PtrUInt; Destroy: tansu_destructor): Pointer; cdecl; external;
function tansu_begin_destruction(Instance: Pointer): LongBool; cdecl; external;
function tansu_is_destroying: LongBool; cdecl; external;
