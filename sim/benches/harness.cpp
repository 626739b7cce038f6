// Carries out the commands of sim.live on a core compiled by Verilator, one a line.
// A record is whole 32-bit words: tdata, then {tid, tlast}.
#include <cstdio>
#include <cstring>
#include <vector>

#include "Vtop.h"
#ifdef WAVE_CLOCKS
#include "verilated_vcd_c.h"
#endif

namespace {

constexpr size_t IN_WORDS = (IN_BITS + 31) / 32 + 1;
constexpr size_t OUT_WORDS = (OUT_BITS + 31) / 32 + 1;
constexpr uint64_t HEARTBEAT_CLOCKS = 1 << 14;
using Words = std::vector<uint32_t>;

[[noreturn]] void fail(const char* path) {
    std::perror(path);
    std::exit(1);
}

Words read_request() {
    FILE* file = std::fopen("request", "rb");
    if (!file) fail("request");
    std::fseek(file, 0, SEEK_END);
    Words words(std::ftell(file) / 4);
    std::rewind(file);
    if (std::fread(words.data(), 4, words.size(), file) != words.size()) fail("request");
    std::fclose(file);
    return words;
}

void write_reply(const Words& words) {
    FILE* file = std::fopen("reply", "wb");
    if (!file || std::fwrite(words.data(), 4, words.size(), file) != words.size()) fail("reply");
    if (std::fclose(file)) fail("reply");
}

void say(const char* word) {
    std::printf("\n@%s\n", word);
    std::fflush(stdout);
}

struct Harness {
    Vtop core;
    uint64_t clocks = 0, random = 1;
    unsigned gaps = 0, stalls = 0;  // out of 256 clocks
    bool surplus = false;
#ifdef WAVE_CLOCKS
    VerilatedVcdC waves;
    ~Harness() { waves.close(); }
#endif

    Harness() {
#ifdef WAVE_CLOCKS
        core.trace(&waves, 1);
        waves.open("waves.vcd");
#endif
    }

    void half_clock(bool level) {
        core.aclk = level;
        core.eval();
#ifdef WAVE_CLOCKS
        if (clocks < WAVE_CLOCKS) waves.dump(10000 * clocks + 5000 * level);
#endif
        if (level && ++clocks % HEARTBEAT_CLOCKS == 0) say("alive");
    }

    void idle(unsigned count, bool accessing = false) {
        core.m_axis_tready = 1;
        while (count--) {
            half_clock(0);
            surplus |= core.aresetn && (core.m_axis_tvalid || (core.reg_done && !accessing));
            half_clock(1);
        }
    }

    bool chance(unsigned share) {
        random = random * 6364136223846793005u + 1442695040888963407u;
        return random >> 56 < share;
    }

    bool reset() {
        core.aresetn = 0;
        idle(1);
        core.aresetn = 1;
        return true;
    }

    bool interrupt(unsigned count) {
        for (core.s_axis_tvalid = 1; count--; half_clock(1)) {
            core.m_axis_tready = !chance(stalls);
            half_clock(0);
        }
        core.s_axis_tvalid = 0;
        return reset();
    }

    bool stream(size_t rows, unsigned patience) {
        const Words request = read_request();
        Words reply(rows * OUT_WORDS);
        size_t sent = 0, received = 0;
        for (unsigned quiet = 0; received < rows; ++quiet) {
            if (quiet > patience) return false;
            if (!core.s_axis_tvalid && sent < rows && !chance(gaps)) {
                const uint32_t* record = &request[sent++ * IN_WORDS];
                std::memcpy(&core.s_axis_tdata, record, sizeof core.s_axis_tdata);
                core.s_axis_tlast = record[IN_WORDS - 1];
                core.s_axis_tvalid = 1;
            }
            core.m_axis_tready = !chance(stalls);
            half_clock(0);
            surplus |= core.reg_done;
            const bool taken = core.s_axis_tready;
            if (core.m_axis_tvalid && core.m_axis_tready) {
                uint32_t* record = &reply[received++ * OUT_WORDS];
                std::memcpy(record, &core.m_axis_tdata, sizeof core.m_axis_tdata);
                record[OUT_WORDS - 1] = core.m_axis_tlast;
#ifdef ID_BITS
                record[OUT_WORDS - 1] |= core.m_axis_tid << 1;
#endif
                quiet = 0;
            }
            half_clock(1);
            if (taken) core.s_axis_tvalid = 0;
        }
        write_reply(reply);
        return true;
    }

    bool access(unsigned settle, unsigned patience) {
        idle(settle);
        const Words request = read_request();
        Words reply;
        for (size_t at = 0; at < request.size(); at += 3) {
            core.reg_write = request[at];
            core.reg_address = request[at + 1];
            core.reg_write_data = request[at + 2];
            core.reg_request = 1;
            idle(1);
            core.reg_request = 0;
            for (unsigned quiet = 0; !core.reg_done; ++quiet) {
                if (quiet > patience) return false;
                idle(1);
            }
            reply.push_back(core.reg_read_data);
            idle(1, true);
        }
        write_reply(reply);
        return true;
    }
};

}  // namespace

int main() {
#ifdef WAVE_CLOCKS
    Verilated::traceEverOn(true);
#endif
    Verilated::threadContextp()->threads(1);
    static Harness harness;
    char line[80];
    while (std::fgets(line, sizeof line, stdin)) {
        unsigned first, second;
        bool answered = true;
        if (std::sscanf(line, "stream %u %u", &first, &second) == 2)
            answered = harness.stream(first, second);
        else if (std::sscanf(line, "access %u %u", &first, &second) == 2)
            answered = harness.access(first, second);
        else if (std::sscanf(line, "interrupt %u", &first) == 1)
            answered = harness.interrupt(first);
        else if (std::strcmp(line, "clocks\n") == 0)
            write_reply({uint32_t(harness.clocks)});
        else if (std::sscanf(line, "pace %u %u", &harness.gaps, &harness.stalls) != 2)
            answered = harness.reset();
        say(harness.surplus ? "surplus" : answered ? "done" : "stuck");
    }
}
