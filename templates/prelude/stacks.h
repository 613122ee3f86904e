// Gives each element an empty stack in the tables of vopgen/library/scratch.py, and returns which one that is.
#if defined(__CUDACC__)
// A thread keeps the `top` in a register. While stacks are shallow it keeps the `words` too, in memory that the next
// thread uses again, and that so stays in the cache. No other thread looks at either, which a stride of 0 tells `read`.
constexpr int OWN_WORDS = 128;
template <class Int> VOPGEN_PRIMITIVE Int open_stack(Table& tops, Table* scratch, Int visit, Mask, int* top, int* words) {
    const bool is_shallow = !scratch || scratch->size <= 1LL * OWN_WORDS * tops.size;
    const int stack = is_shallow ? 0 : int(visit.raw[0]);
    if (scratch) *scratch = {is_shallow ? words : scratch->data, is_shallow ? OWN_WORDS : scratch->size, 0};
    *top = 0, tops = {top - stack, is_shallow ? 1 : tops.size, 0};
#if defined(__CUDA_ARCH__)
    __builtin_assume(unsigned(stack) < unsigned(tops.size));
#endif
    return is_shallow ? Int{} : visit;
}
#else
constexpr int OWN_WORDS = 1;
template <class Int> VOPGEN_PRIMITIVE Int open_stack(Table tops, Table*, Int visit, Mask active, int*, int*) {
    write(tops, visit, Int{}, active);
    return visit;
}
#endif
