/* Sizes in messages. */
#pragma once

typedef struct size_text {
    char text[32];
} size_text;

/* Three digits and a decimal unit: "512 bytes", "41.3 kB", "2.5 GB". Pass size_text_of(n).text straight to a "%s". */
size_text size_text_of(double bytes);
