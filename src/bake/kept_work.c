#include "bake/kept_work.h"

#include "artifact/folder.h"
#include "base/report.h"

#include <sys/stat.h>
#include <time.h>

enum { KEPT_DAYS = 7, SECONDS_PER_DAY = 24 * 60 * 60 };

const char *kept_work_folder(const bake_run *run, digest key, arena *memory, kiln_error *err) {
    return arena_format(memory, err, "%s/%.32s", run->work_folder, key.hex);
}

static bool is_recent(const char *path) {
    struct stat facts;
    return lstat(path, &facts) == 0 && difftime(time(NULL), facts.st_mtime) < KEPT_DAYS * SECONDS_PER_DAY;
}

/* Work for other settings may be a running bake's, or hours of shards whose options this command left out. */
static bool drop_old_work(const bake_run *run, arena *scratch) {
    name_list others;
    if (!folder_list(scratch, run->work_folder, &others, NULL))
        return false;
    bool any_stays = false;
    for (uint32_t i = 0; i < others.count; i++) {
        const char *path = path_join(scratch, run->work_folder, others.names[i], NULL);
        if (!path || is_recent(path))
            any_stays = true;
        else
            folder_remove(path, NULL);
    }
    return any_stays;
}

/* A failure is no error: another bake may be removing the same files. */
void kept_work_drop(const bake_run *run, const job_list *jobs) {
    if (!path_is_folder(run->work_folder))
        return;
    arena scratch = {0};
    for (uint32_t i = 0; i < jobs->count; i++) {
        const char *folder =
            jobs->items[i].is_current ? kept_work_folder(run, jobs->items[i].entry.key, &scratch, NULL) : NULL;
        if (folder)
            folder_remove(folder, NULL);
    }
    if (drop_old_work(run, &scratch))
        report(run->callbacks, KILN_MESSAGE_NOTE,
               "%s holds unfinished work for other settings; it stays for %d days, unless you delete it",
               run->work_folder, KEPT_DAYS);
    else
        folder_remove_if_empty(run->work_folder);
    arena_release(&scratch);
}
