// Calls hls4ml's own tanh, from its installed headers, with tables of 32 to 32,768 entries.
#include "nnet_utils/nnet_activation.h"

template <unsigned entries>
struct config : nnet::activ_config {
    static const unsigned n_in = 1;
    static const unsigned table_size = entries;
};

template <unsigned entries = 32>
void look_up(unsigned wanted, double *values, unsigned count) {
    if constexpr (entries < 32768) {
        if (wanted > entries) return look_up<2 * entries>(wanted, values, count);
    }
    for (unsigned i = 0; i < count; i++) {
        ap_fixed<20, 4> x = values[i];
        ap_fixed<18, 2> y;
        nnet::tanh<decltype(x), decltype(y), config<entries>>(&x, &y);
        values[i] = y.to_double();
    }
}

extern "C" void tanh_in_place(unsigned entries, double *values, unsigned count) {
    look_up(entries, values, count);
}
