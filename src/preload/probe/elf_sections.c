#include "preload/probe/elf_sections.h"

#include "common/base/files.h"
#include "common/base/text.h"

#include <link.h>
#include <string.h>
#include <unistd.h>

bool gt_read_section(const struct gt_section *section, gt_bytes *contents)
{
    if (section->size > 4 * GT_MIB || !gt_vec_resize(contents, section->size + 1))
        return false;
    contents->items[section->size] = '\0';
    return gt_read_at(section->fd, contents->items, section->size, section->offset) ==
           section->size;
}

bool gt_section_has_string(const struct gt_section *section, const char *patterns)
{
    gt_bytes table = { 0 };
    bool has = false;
    if (gt_read_section(section, &table))
        for (size_t at = 0; !has && at < table.count;
             at += strlen((const char *)table.items + at) + 1)
            has = gt_matches((const char *)table.items + at, patterns);
    gt_vec_release(&table);
    return has;
}

static struct gt_section section_of(int fd, const ElfW(Shdr) * header, const gt_bytes *names)
{
    const char *name =
        header->sh_name < names->count ? (const char *)names->items + header->sh_name : "";
    return (struct gt_section){ fd, name, header->sh_offset, header->sh_size };
}

bool gt_find_section(const char *path,
                     bool (*visit)(const struct gt_section *section, void *context), void *context)
{
    uint64_t size;
    int fd = gt_open_regular(path, &size);
    if (fd < 0)
        return false;
    ElfW(Ehdr) file;
    GT_VEC(ElfW(Shdr)) headers = { 0 };
    gt_bytes names = { 0 };
    bool is_found = false;
    if (gt_read_at(fd, &file, sizeof file, 0) == sizeof file && file.e_shstrndx < file.e_shnum &&
        gt_vec_resize(&headers, file.e_shnum) &&
        gt_read_at(fd, headers.items, file.e_shnum * sizeof(ElfW(Shdr)), file.e_shoff)) {
        struct gt_section section = section_of(fd, &headers.items[file.e_shstrndx], &names);
        bool has_names = gt_read_section(&section, &names);
        for (size_t i = 0; has_names && !is_found && i < headers.count; i++) {
            section = section_of(fd, &headers.items[i], &names);
            is_found = visit(&section, context);
        }
    }
    gt_vec_release(&headers);
    gt_vec_release(&names);
    close(fd);
    return is_found;
}
