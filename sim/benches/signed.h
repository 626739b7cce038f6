// Verilator's own sign extension takes five instructions, and a signed product does it four times.
// These stand in for it in the generated code, which masks each result to its width.
#include "verilated.h"

#define SIGN_EXTENDED(Signed, Unsigned, bits, value) \
    Unsigned(Signed(Unsigned(value) << (8 * sizeof(Signed) - (bits))) >> (8 * sizeof(Signed) - (bits)))
#define VL_EXTENDS_II(to, from, value) SIGN_EXTENDED(int32_t, IData, from, value)
#define VL_EXTENDS_QI(to, from, value) SIGN_EXTENDED(int64_t, QData, from, value)
#define VL_EXTENDS_QQ(to, from, value) SIGN_EXTENDED(int64_t, QData, from, value)
#define VL_MULS_III(bits, left, right) (IData(left) * IData(right))
#define VL_MULS_QQQ(bits, left, right) (QData(left) * QData(right))
