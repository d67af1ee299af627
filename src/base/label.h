/* Names that are safe as file names. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* 1 to 64 of A-Z, a-z, 0-9, - and _. */
static inline bool is_label(const char *text) {
    size_t length = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");
    return length >= 1 && length <= 64 && !text[length];
}
