#include "doctor/plugin_file.h"

#include <link.h>
#include <stdbool.h>
#include <string.h>

/* The linker's name for this program's own header. */
extern const ElfW(Ehdr) __ehdr_start;

static bool copy_from(const struct file *file, uint64_t offset, void *to, size_t size)
{
    if (offset > file->length || size > file->length - offset)
        return false;
    memcpy(to, file->bytes + offset, size);
    return true;
}

static bool read_section(const struct file *file, const ElfW(Ehdr) * header, size_t index,
                         ElfW(Shdr) * section)
{
    return index < header->e_shnum &&
           copy_from(file, header->e_shoff + index * sizeof(*section), section, sizeof(*section));
}

static bool find_version(const struct file *file, const ElfW(Ehdr) * header, const ElfW(Shdr) * symbols,
                         uint32_t *version)
{
    static const char wanted[] = "plugin_version";
    ElfW(Shdr) names;
    if (!read_section(file, header, symbols->sh_link, &names))
        return false;
    ElfW(Sym) symbol;
    for (uint64_t at = 0;
         at < symbols->sh_size && copy_from(file, symbols->sh_offset + at, &symbol, sizeof(symbol));
         at += sizeof(symbol)) {
        char name[sizeof(wanted)];
        ElfW(Shdr) home;
        if (copy_from(file, names.sh_offset + symbol.st_name, name, sizeof(name)) &&
            memcmp(name, wanted, sizeof(name)) == 0)
            return symbol.st_shndx != SHN_UNDEF && read_section(file, header, symbol.st_shndx, &home) &&
                   copy_from(file, home.sh_offset + (symbol.st_value - home.sh_addr), version,
                             sizeof(*version));
    }
    return false;
}

int plugin_file_version(const struct file *file, uint32_t *version, struct error *error)
{
    ElfW(Ehdr) header;
    if (!copy_from(file, 0, &header, sizeof(header)) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return error_set(error, "it is not a shared object");
    if (memcmp(header.e_ident, __ehdr_start.e_ident, EI_VERSION) != 0 ||
        header.e_machine != __ehdr_start.e_machine)
        return error_set(error, "it was built for another kind of processor");
    ElfW(Shdr) section;
    for (size_t i = 0; read_section(file, &header, i, &section); i++) {
        if (section.sh_type != SHT_DYNSYM)
            continue;
        if (find_version(file, &header, &section, version))
            return 0;
        break;
    }
    return error_set(error, "it is cut short, or is not a Slurm plugin");
}
