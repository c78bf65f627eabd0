/* The input is laid over the tables of a minimal plugin, so that every offset in them is tried. */
#include "doctor/plugin_file.h"

#include <link.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

extern const ElfW(Ehdr) __ehdr_start;

struct image {
    ElfW(Ehdr) header;
    ElfW(Shdr) sections[2];
    ElfW(Sym) symbol;
    char name[16];
    uint32_t version;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct image image = {
        .header = __ehdr_start,
        .sections = {{.sh_type = SHT_DYNSYM,
                      .sh_offset = offsetof(struct image, symbol),
                      .sh_size = sizeof(ElfW(Sym)),
                      .sh_link = 1}},
        .symbol = {.st_name = offsetof(struct image, name),
                   .st_shndx = 1,
                   .st_value = offsetof(struct image, version)},
        .name = "plugin_version",
        .version = 0x160508,
    };
    image.header.e_shoff = offsetof(struct image, sections);
    image.header.e_shnum = COUNT_OF(image.sections);

    struct file file = {(char *)&image, sizeof(image)};
    for (size_t i = 0; i + 2 < size; i += 3)
        file.bytes[(data[i] * 256UL + data[i + 1]) % sizeof(image)] = (char)data[i + 2];
    struct arena arena = {0};
    uint32_t version = 0;
    plugin_file_version(&file, &version, &(struct error){.arena = &arena});
    if (size < 3 && version != 0x160508)
        abort();
    arena_release(&arena);
    return 0;
}
