#include <kiln/common.h>
extern "C" {
#include "bridge/toml.h"
}

#include <toml++/toml.h>

#include <cstdio>

namespace {

constexpr unsigned MOST_DEPTH = 32;

struct converter {
    arena *memory;
    kiln_error *err;

    const char *copy(const std::string &text, location where) const {
        if (text.find('\0') == std::string::npos)
            return arena_text(memory, text.c_str(), err);
        fail_at(err, where, "text may not hold the character U+0000");
        return nullptr;
    }

    bool reserve(toml_value *out, size_t count) const {
        out->count = static_cast<uint32_t>(count);
        return !count || (out->items = ARENA_NEW(memory, toml_value, count, err)) != nullptr;
    }

    bool table(const toml::table &from, toml_value *out, unsigned depth) const {
        if (!reserve(out, from.size()))
            return false;
        toml_value *member = out->items;
        for (const auto &[key, node] : from) {
            std::string name(key.str());
            char path[sizeof err->key];
            snprintf(path, sizeof path, "%s%s%s", out->where.key, depth ? "." : "", name.c_str());
            member->where = {out->where.file, arena_text(memory, path, err), key.source().begin.line,
                             key.source().begin.column};
            member->name = member->where.key ? copy(name, member->where) : nullptr;
            if (!member->name || !value(node, member++, depth + 1))
                return false;
        }
        return true;
    }

    bool array(const toml::array &from, toml_value *out, unsigned depth) const {
        if (!reserve(out, from.size()))
            return false;
        for (uint32_t i = 0; i < out->count; i++) {
            const toml::source_position &at = from[i].source().begin;
            const char *path =
                from[i].is_table() ? arena_format(memory, err, "%s[%u]", out->where.key, i) : out->where.key;
            out->items[i].name = "";
            out->items[i].where = {out->where.file, path, at.line, at.column};
            if (!path || !value(from[i], &out->items[i], depth + 1))
                return false;
        }
        return true;
    }

    bool value(const toml::node &from, toml_value *out, unsigned depth) const {
        if (depth > MOST_DEPTH)
            return fail_at(err, out->where, "values are nested more than %u deep", MOST_DEPTH);
        switch (from.type()) {
        case toml::node_type::table:
            out->type = TOML_TABLE;
            return table(*from.as_table(), out, depth);
        case toml::node_type::array:
            out->type = TOML_ARRAY;
            return array(*from.as_array(), out, depth);
        case toml::node_type::string:
            out->type = TOML_TEXT;
            return (out->text = copy(from.as_string()->get(), out->where)) != nullptr;
        case toml::node_type::integer:
            out->type = TOML_INTEGER;
            out->integer = from.as_integer()->get();
            out->number = static_cast<double>(out->integer);
            return true;
        case toml::node_type::floating_point:
            out->type = TOML_FLOAT;
            out->number = from.as_floating_point()->get();
            return true;
        case toml::node_type::boolean:
            out->type = TOML_BOOL;
            out->integer = from.as_boolean()->get();
            return true;
        default:
            out->type = TOML_DATE;
            return true;
        }
    }
};

} // namespace

toml_value *toml_parse(arena *memory, const char *text, size_t size, const char *file, kiln_error *err) {
    try {
        const toml::table parsed = toml::parse(std::string_view(text, size));
        toml_value *root = ARENA_NEW(memory, toml_value, 1, err);
        if (!root)
            return nullptr;
        root->name = "";
        root->where = {file, "", 0, 0};
        return converter{memory, err}.value(parsed, root, 0) ? root : nullptr;
    } catch (const toml::parse_error &error) {
        fail_at(err, {file, nullptr, error.source().begin.line, error.source().begin.column}, "%s", error.what());
    } catch (const std::bad_alloc &) {
        fail(err, KILN_OUT_OF_MEMORY, "out of memory while reading %s", file);
    }
    return nullptr;
}
