#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <ImfOutputFile.h>
#include <ImfStdIO.h>
#include <ImfThreading.h>
#include <ImfVersion.h>
#include <ImfXdr.h>
#include <cstring>
#include <omp.h>
#include <stdexcept>

#include "bridge/exr.h"

namespace {

class span_stream : public Imf::IStream {
  public:
    explicit span_stream(byte_span file, uint64_t start = 0) : Imf::IStream("image"), bytes(file), at(start) {}
    bool read(char *to, int size) override {
        if (size < 0 || at > bytes.size || size_t(size) > bytes.size - at)
            throw Iex::InputExc("it is cut off");
        if (size)
            std::memcpy(to, bytes.data + at, size);
        at += size;
        return at < bytes.size;
    }
    uint64_t tellg() override { return at; }
    void seekg(uint64_t position) override { at = position; }

  private:
    byte_span bytes;
    uint64_t at;
};

template <typename Work> bool guarded(kiln_error *err, const Work &work) {
    try {
        work();
        return true;
    } catch (const std::exception &fault) {
        return fail(err, KILN_BAD_INPUT, "%s", fault.what());
    }
}

/* The library allocates what an attribute claims before it finds the bytes missing, so walk the headers first. */
void check_attribute_sizes(span_stream &&stream, bool many_parts) {
    char name[Imf::Name::SIZE + 1], type[Imf::Name::SIZE + 1];
    for (bool header_ended = false;;) {
        Imf::Xdr::read<Imf::StreamIO>(stream, Imf::Name::MAX_LENGTH, name);
        if (!name[0] && (header_ended || !many_parts))
            return;
        header_ended = !name[0];
        if (header_ended)
            continue;
        unsigned size;
        Imf::Xdr::read<Imf::StreamIO>(stream, Imf::Name::MAX_LENGTH, type);
        Imf::Xdr::read<Imf::StreamIO>(stream, size);
        stream.seekg(stream.tellg() + size);
    }
}

/* What comes before "R" in the names of the colour channels: nothing, or a layer's name and a dot. */
std::string color_prefix(const Imf::ChannelList &channels) {
    if (channels.findChannel("RY"))
        throw std::runtime_error("it holds luminance and chroma; save it as RGB");
    if (channels.findChannel("R") || channels.findChannel("Y"))
        return "";
    std::set<std::string> layers;
    channels.layers(layers);
    for (const std::string &layer : layers)
        if (channels.findChannel(layer + ".R"))
            return layer + ".";
    throw std::runtime_error("it has no R, G and B channels, and no Y");
}

/* OpenEXR has one pool for the process, so this only ever adds threads to it. */
int threads_for(size_t bytes) {
    const int wanted = bytes < 1 << 20 || omp_in_parallel() || omp_get_max_threads() == 1 ? 0 : omp_get_max_threads();
    if (Imf::globalThreadCount() < wanted)
        Imf::setGlobalThreadCount(wanted);
    return wanted;
}

} // namespace

/* Reads the header alone, since opening the file allocates by the size that it claims. */
bool exr_measure(byte_span file, int64_t *width, int64_t *height, kiln_error *err) {
    return guarded(err, [&] {
        span_stream stream(file);
        int magic, version;
        Imf::Xdr::read<Imf::StreamIO>(stream, magic);
        Imf::Xdr::read<Imf::StreamIO>(stream, version);
        check_attribute_sizes(span_stream(file, stream.tellg()), Imf::isMultiPart(version));
        Imf::Header header;
        header.readFrom(stream, version);
        *width = int64_t(header.dataWindow().max.x) - header.dataWindow().min.x + 1;
        *height = int64_t(header.dataWindow().max.y) - header.dataWindow().min.y + 1;
    });
}

bool exr_read(byte_span file, float *rgba, uint32_t *channels, kiln_error *err) {
    return guarded(err, [&] {
        span_stream stream(file);
        Imf::InputFile input(stream, threads_for(file.size));
        const Imath::Box2i window = input.header().dataWindow();
        const Imf::ChannelList &stored = input.header().channels();
        const std::string prefix = color_prefix(stored);
        const bool grey = !stored.findChannel(prefix + "R");
        Imf::FrameBuffer frame;
        for (int i = 0; i < 4; i++)
            frame.insert(prefix + (grey ? "YGBA" : "RGBA")[i],
                         Imf::Slice::Make(Imf::FLOAT, rgba + i, window, 4 * sizeof(float), 0, 1, 1, i == 3 ? 1 : 0));
        input.setFrameBuffer(frame);
        input.readPixels(window.min.y, window.max.y);
        const size_t count = grey ? size_t(window.size().x + 1) * size_t(window.size().y + 1) : 0;
        for (size_t i = 0; i < count; i++)
            rgba[4 * i + 1] = rgba[4 * i + 2] = rgba[4 * i];
        *channels = (grey ? 1 : 3) + (stored.findChannel(prefix + "A") != nullptr);
    });
}

bool exr_write(arena *memory, const exr_pixels *pixels, byte_span *file, kiln_error *err) {
    std::string bytes;
    const bool ok = guarded(err, [&] {
        const Imf::PixelType type = pixels->halves ? Imf::HALF : Imf::FLOAT;
        const size_t size = pixels->halves ? 2 : 4;
        Imf::Header header(int(pixels->width), int(pixels->height));
        Imf::FrameBuffer frame;
        for (uint32_t i = 0; i < pixels->channels; i++) {
            const std::string name(1, (pixels->channels < 3 ? "YA" : "RGBA")[i]);
            header.channels().insert(name, Imf::Channel(type));
            frame.insert(name, Imf::Slice::Make(type, static_cast<const char *>(pixels->samples) + i * size,
                                                header.dataWindow(), size * pixels->channels));
        }
        Imf::StdOSStream stream;
        { /* closing the file writes its table of rows */
            Imf::OutputFile output(stream, header,
                                   threads_for(size * pixels->channels * pixels->width * pixels->height));
            output.setFrameBuffer(frame);
            output.writePixels(int(pixels->height));
        }
        bytes = stream.str();
    });
    const void *copy = ok ? arena_copy(memory, bytes.data(), bytes.size(), err) : nullptr;
    if (copy)
        *file = {static_cast<const uint8_t *>(copy), bytes.size()};
    return copy != nullptr;
}
