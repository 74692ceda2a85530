#include "report/export/formats/otf2_archive.h"

#include "report/analyse/strings.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *problem;

static OTF2_ErrorCode keep_problem(void *context, const char *file, uint64_t line,
                                   const char *function, OTF2_ErrorCode code, const char *format,
                                   va_list arguments)
{
    (void)context, (void)file, (void)line, (void)function, (void)format, (void)arguments;
    if (!problem && code > OTF2_SUCCESS)
        problem = OTF2_Error_GetDescription(code);
    return code;
}

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool is_final)
{
    (void)context, (void)type, (void)location, (void)caller, (void)is_final;
    return OTF2_FLUSH;
}

/* One chunk for each file. Left to itself, the library keeps 128 MB of each in memory. */
static void *give_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                        uint64_t size)
{
    (void)context, (void)type, (void)location;
    return *chunk ? NULL : (*chunk = malloc(size));
}

static void take_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                       bool is_final)
{
    (void)context, (void)type, (void)location, (void)is_final;
    free(*chunk);
    *chunk = NULL;
}

/* Also true of a folder that is not there. */
static bool holds_only(const char *path, const char *pattern)
{
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT;
    bool is_ours = true;
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
        is_ours &=
            gt_matches(entry->d_name, ". ..") || fnmatch(pattern, entry->d_name, FNM_EXTMATCH) == 0;
    closedir(folder);
    return is_ours;
}

static const char *without_extension(const char *path)
{
    return gt_substring(path, strlen(path) - strlen(".otf2"));
}

static const char location_files[] = "+([0-9]).@(evt|def)";

/* NAME.otf2 brings NAME.def and a folder NAME, which may replace only an earlier archive's. */
static const char *obstacle_to_anchor(const char *stem)
{
    struct stat status;
    const char *anchor = gt_stringf("%s.otf2", stem);
    const char *definitions = gt_stringf("%s.def", stem);
    bool has_anchor = lstat(anchor, &status) == 0;
    if (has_anchor && S_ISDIR(status.st_mode))
        return gt_stringf("the file %s", anchor);
    if (lstat(definitions, &status) == 0 && (!has_anchor || S_ISDIR(status.st_mode)))
        return gt_stringf("the file %s", definitions);
    return holds_only(stem, location_files) ? NULL : gt_stringf("the folder %s", stem);
}

static const char *obstacle_to_folder(const char *folder)
{
    bool is_free = holds_only(folder, "traces?(.otf2|.def)") &&
                   holds_only(gt_stringf("%s/traces", folder), location_files);
    return is_free ? NULL : gt_stringf("the folder %s", folder);
}

OTF2_Archive *gt_otf2_open(const struct gt_output *output, struct gt_error *error)
{
    static const OTF2_FlushCallbacks flushing = { always_flush, NULL };
    static const OTF2_MemoryCallbacks memory = { give_chunk, take_chunk };
    const char *base = gt_base_name(output->draft);
    bool is_anchor = gt_ends_with(base, ".otf2") && !gt_same(base, ".otf2");
    const char *name = is_anchor ? without_extension(base) : "traces";
    const char *stem = gt_stringf("%s/%s", output->folder, is_anchor ? name : base);
    const char *obstacle = is_anchor ? obstacle_to_anchor(stem) : obstacle_to_folder(stem);
    if (obstacle) {
        gt_fail(error, "OTF2 needs %s, where something else is; choose another name with -o",
                obstacle);
        return NULL;
    }
    problem = NULL;
    OTF2_Error_RegisterCallback(keep_problem, NULL);
    OTF2_Archive *archive = OTF2_Archive_Open(
        is_anchor ? gt_substring(output->draft, (size_t)(base - output->draft)) : output->draft,
        name, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT,
        OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    if (!archive) {
        gt_fail(error, "cannot write %s: %s", output->path, problem ? problem : "OTF2 failed");
        return NULL;
    }
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetMemoryCallbacks(archive, &memory, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_SetCreator(archive, "gputrace");
    return archive;
}

bool gt_otf2_close(OTF2_Archive *archive, const struct gt_output *output, struct gt_error *error)
{
    OTF2_Archive_Close(archive);
    return !problem || gt_fail(error, "cannot write %s: %s", output->path, problem);
}
