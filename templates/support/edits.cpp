// The stages of support/edits.h, for vopgen/runtime/edits.py to call.
{% include "prelude/platform.h" %}
{% include "support/arithmetic.h" %}
{% include "support/edits.h" %}

using namespace vopgen::edits;

VOPGEN_EXPORT void vopgen_order(Job* job, Count words, Key* spare) { order(*job, words, spare); }
VOPGEN_EXPORT void vopgen_resolve(Job* job) { resolve(*job); }
VOPGEN_EXPORT void vopgen_lay_out(Job* job) { lay_out(*job); }
VOPGEN_EXPORT void vopgen_sweep(Job* job, int* renumbered) { sweep(*job, renumbered); }

VOPGEN_EXPORT void vopgen_apply(Job* job, Count positions) {
    const vopgen::StandardArithmetic mode;
    apply(*job, positions);
}

VOPGEN_EXPORT void vopgen_list_pieces(const int* joins, const int* cells, const Count* ends, Count count, int* pieces) {
    list_pieces(joins, cells, ends, count, pieces);
}
