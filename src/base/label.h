/* Names that are safe as file names. */
#pragma once

#include <stdbool.h>
#include <string.h>
#include <strings.h>

/* 1 to 64 of A-Z, a-z, 0-9, - and _. */
static inline bool is_label(const char *text) {
    size_t length = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");
    return length >= 1 && length <= 64 && !text[length];
}

/* In any letter case. Windows makes no file or folder of such a name. */
static inline bool is_windows_device(const char *label) {
    static const char *const DEVICES[] = {"con", "prn", "aux", "nul"};
    for (size_t i = 0; i < sizeof DEVICES / sizeof *DEVICES; i++)
        if (strcasecmp(label, DEVICES[i]) == 0)
            return true;
    return (strncasecmp(label, "com", 3) == 0 || strncasecmp(label, "lpt", 3) == 0) && label[3] >= '1' &&
           label[3] <= '9' && !label[4];
}
