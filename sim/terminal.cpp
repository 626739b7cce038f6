// Runs a board top, with its serial pins joined to standard input and output.
// The argument is the number of clocks in a bit.

#include <poll.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "Vtop.h"

namespace {

constexpr int FRAME_BITS = 10;
constexpr int START_UP_CLOCKS = 64;
// Long enough for the board to take up a request whose last byte has come.
constexpr int QUIET_BYTES_BEFORE_SLEEP = 8;

unsigned char received[4096];
ssize_t received_count = 0, received_taken = 0;

// The next byte from the host, or -1 if there is none yet.
int next_byte(bool wait) {
    if (received_taken == received_count) {
        pollfd input{STDIN_FILENO, POLLIN, 0};
        if (poll(&input, 1, wait ? -1 : 0) <= 0) return -1;
        received_count = read(STDIN_FILENO, received, sizeof received);
        received_taken = 0;
        if (received_count <= 0) std::exit(0);
    }
    return received[received_taken++];
}

void tick(Vtop& top) {
    top.clk = 0;
    top.eval();
    top.clk = 1;
    top.eval();
}

}  // namespace

int main(int, char** arguments) {
    const int clocks_per_bit = std::atoi(arguments[1]);
    // A terminal would otherwise be flushed at each byte that happens to be a line feed.
    std::setvbuf(stdout, nullptr, _IOFBF, 256);
    Vtop top;
    top.rst = 0;
    top.clock_stable = 1;
    top.rx = 1;
    for (int clock = 0; clock < START_UP_CLOCKS; ++clock) tick(top);
    int quiet_bytes = 0, sent_clocks = -1, sent_bits = 0;
    for (;;) {
        const int byte = next_byte(quiet_bytes >= QUIET_BYTES_BEFORE_SLEEP);
        const int frame = byte < 0 ? ~0 : byte << 1 | 1 << (FRAME_BITS - 1);
        bool sending = false;
        for (int clock = 0; clock < FRAME_BITS * clocks_per_bit; ++clock) {
            top.rx = frame >> (clock / clocks_per_bit) & 1;
            tick(top);
            if (sent_clocks < 0 && top.tx) continue;
            sending = true;
            if (++sent_clocks % clocks_per_bit != clocks_per_bit / 2) continue;
            sent_bits = sent_bits >> 1 | top.tx << (FRAME_BITS - 1);
            if (sent_clocks / clocks_per_bit == FRAME_BITS - 1) {
                std::putchar(sent_bits >> 1 & 0xFF);
                sent_clocks = -1;
            }
        }
        if (!sending) std::fflush(stdout);
        quiet_bytes = byte >= 0 || sending || top.active ? 0 : quiet_bytes + 1;
    }
}
