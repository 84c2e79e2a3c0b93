# Tansu stops threads with glibc's own signal 33. A program that chooses
# another by GC_set_suspend_signal needs a line like this one for it.
handle SIG33 nostop noprint pass
