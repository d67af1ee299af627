/* What reading and baking share: errors and callbacks. */
#ifndef KILN_COMMON_H
#define KILN_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define KILN_API extern "C" __attribute__((visibility("default")))
#else
#define KILN_API __attribute__((visibility("default")))
#endif

typedef enum kiln_status {
    KILN_OK,
    KILN_BAD_INPUT,     /* a file or argument is missing, damaged or past a limit */
    KILN_IO_ERROR,      /* the system refused a read or a write */
    KILN_OUT_OF_MEMORY, /* on the host or the device */
    KILN_DEVICE_ERROR,  /* the tracing device is missing or failed */
    KILN_CANCELLED      /* the progress callback returned false */
} kiln_status;

/* Filled by a call that fails, and left alone by one that succeeds. Any `kiln_error *` may be NULL. */
typedef struct kiln_error {
    kiln_status status;    /* for programs; the rest is for people */
    uint32_t line, column; /* from 1; 0 when unknown */
    char file[512], key[96], message[512];
} kiln_error;

/* Writes "file:line:column: key: message", without the parts that are empty, and returns `text`. */
KILN_API const char *kiln_error_text(const kiln_error *error, char *text, size_t capacity);

/* The library's version, such as "0.1.0". */
KILN_API const char *kiln_version(void);

typedef enum kiln_message_kind {
    KILN_MESSAGE_RESULT, /* a summary of finished work */
    KILN_MESSAGE_NOTE,
    KILN_MESSAGE_WARNING
} kiln_message_kind;

/* How long work talks to its caller. Both functions may be NULL, and are never called from two threads at once. */
typedef struct kiln_callbacks {
    void *user;
    /* One line of text, without its newline. */
    void (*message)(void *user, kiln_message_kind kind, const char *text);
    /* `fraction` of `task` is done, from 0 to 1. Return false to cancel. */
    bool (*progress)(void *user, const char *task, double fraction);
} kiln_callbacks;

#endif
