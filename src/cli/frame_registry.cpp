// A static program's start-up code hands libgcc all of its unwinding tables, and libgcc 14 reads
// them through at once: over a million instructions, which QEMU would log for every trace of the
// simulator. The linker sends those calls here instead, and the unwinder finds the tables by
// .eh_frame_hdr.
#if defined(RVVGEMM_STATIC_PROGRAM)
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names.
extern "C" {
void __wrap___register_frame_info(const void* /*tables*/, void* /*object*/) {}
void* __wrap___deregister_frame_info(const void* /*tables*/) { return nullptr; }
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
#endif
