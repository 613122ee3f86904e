// Reads the data folder, which vopgen/standalone/data_files.py writes and describes.
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "geometry.h"

namespace vopgen::standalone {
namespace {

std::ifstream opened_data(const string& path) {
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    if (!file) throw Error{VOPGEN_FILE_ERROR, "cannot read the data file " + path + ": " + std::strerror(errno)};
    return file;
}

class DataFile {
public:
    DataFile(const string& folder, const string& name) {
        const string path = folder + "/" + name;
        std::ifstream file = opened_data(path);
        const Count bytes = std::filesystem::is_regular_file(path) ? Count(file.tellg()) : 0;
        words_.resize(std::max(bytes / 4, Count(HEAD)));
        file.seekg(0).read(reinterpret_cast<char*>(words_.data()), 4 * words_.size());
        unsigned long long sum = GRAPH.stamp, stored;
        for (std::size_t at = HEAD; at < words_.size(); ++at)
            sum += (2 * (at - HEAD) + 1) * (unsigned(words_[at]) + 1ull);
        std::memcpy(&stored, &words_[HEAD - 2], 8);
        if (!file || sum != stored) {
            throw Error{VOPGEN_FILE_ERROR, "the data file " + path + " is damaged, or belongs to another build"};
        }
    }

    int number() { return *take(1); }

    Words ints() {
        const int count = number(), *first = take(count);
        return {first, first + count};
    }

    string text() {
        const int bytes = number();
        return string(reinterpret_cast<const char*>(take(divided_up(bytes, 4))), bytes);
    }

    Numbers doubles() {
        Numbers numbers(number());
        for (double& each : numbers) std::memcpy(&each, take(2), 8);
        return numbers;
    }

    SharedBuffer buffer(Target& target) {
        const Type type = Type(number());
        const int count = number();
        const SharedBuffer made = std::make_shared<Buffer>(type, target.memory, count);
        for (int c = 0; c < size_of(type); ++c) {
            if (const Words row = ints(); length(row) == 1) std::fill_n(made->changed_row(c), count, row[0]);
            else std::copy(row.begin(), row.end(), made->changed_row(c));
        }
        return made;
    }

private:
    static constexpr int HEAD = 8;

    const int* take(Count words) {
        if (words < 0 || at_ + words > Count(words_.size())) throw Error{VOPGEN_FILE_ERROR, "a data file is cut off"};
        at_ += words;
        return words_.data() + at_ - words;
    }

    Words words_;
    Count at_ = HEAD;
};

}  // namespace

void require_data_file(const string& folder, const string& file) { opened_data(folder + "/" + file); }

void load_geometry(Geometry& geometry, const string& folder, const string& name) {
    DataFile file(folder, name);
    geometry.attributes.clear(), geometry.volumes.clear(), geometry.defaults.clear();
    geometry.next_id = Count(file.doubles()[0]);
    geometry.topology = std::make_shared<Topology>(Topology{file.ints(), file.ints(), file.ints()});
    for (int left = file.number(); left--;) {
        geometry.attributes.push_back({Owner(file.number()), file.text(), file.buffer(geometry.target)});
    }
    for (int left = file.number(); left--;) {
        Volume& volume = geometry.volumes[file.text()];
        for (int& count : volume.resolution) count = file.number();
        volume.wraps = file.number();
        for (int measures = file.number(); measures--;) {
            const string what = file.text();
            volume.measures[what] = file.doubles();
        }
    }
}

vector<SharedBuffer> load_tables(Target& target, const string& folder) {
    DataFile file(folder, "tables.bin");
    vector<SharedBuffer> tables(file.number());
    for (SharedBuffer& table : tables) table = file.buffer(target);
    return tables;
}

}  // namespace vopgen::standalone
