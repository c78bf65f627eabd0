/* Finds what a command really runs, and hands that to weigh.c. */
#include "script/reader.h"

/* How far into an unknown program's arguments a known one is looked for. */
#define SEARCH_WORDS 24

static struct span file_name(const struct word *word)
{
    return span_after_last(word->text, '/');
}

static bool is_unknown(struct span text)
{
    return memchr(text.bytes, '$', text.length);
}

/* The text of a file that the script has written, or that a client can read. */
static struct code text_of(struct reader *reader, struct span path)
{
    const struct symbol *written = shell_find(&reader->shell, SYMBOL_FILE, span_after_last(path, '/'));
    if (written)
        return written->value;
    if (!reader->files || is_unknown(path))
        return (struct code){0};
    return (struct code){.text =
                             reader->files->read_script(reader->files, reader_scope(reader)->folder, path)};
}

/* The string after -c. A submit line has lost the quotes that held it together. */
static struct code code_in(const struct reader *reader, struct words words)
{
    const struct word *last =
        reader->quotes_lost && !reader->shell.parser ? &words.items[words.count - 1] : words.items;
    if (last == words.items)
        return (struct code){last->text, last->at};
    struct text joined = {.arena = reader->arena};
    for (const struct word *word = words.items; word <= last; word++)
        text_join(&joined, " ", word->text.bytes);
    return (struct code){span_of(text_string(&joined)), words.items->at};
}

static void run_python_entry(struct reader *reader, struct work work, struct python_entry entry)
{
    struct python_facts facts = {0};
    const struct symbol *written =
        shell_find(&reader->shell, SYMBOL_FILE, entry.path.length ? work.name : entry.path);
    if (written)
        entry = (struct python_entry){.code = written->value};
    entry.folder = reader_scope(reader)->folder;
    work.own = work.python = true;
    if (entry.code.text.length && !shell_spend(&reader->shell, entry.code.text.length))
        return;
    if (reader->files && !work.program) {
        entry.search_path = shell_value(&reader->shell, span_of("PYTHONPATH"));
        if (reader->files->read_python(reader->files, &entry, &facts))
            work.facts = &facts;
    } else if (entry.code.text.bytes) {
        python_read(&(struct python_file){.arena = reader->arena, .facts = &facts, .code = entry.code},
                    entry.code.text);
        work.facts = &facts;
    }
    if (entry.code.text.bytes == reader->script.bytes && !reader->shell.directive)
        reader->shell.directive = facts.directive;
    work.code = entry.code;
    weigh_work(reader, &work);
}

/* `entry` starts at the file or, for a `module`, at its name. Returns them if they are to be run afresh. */
static struct words run_python_program(struct reader *reader, struct words words, struct words entry,
                                       bool module)
{
    struct span text = entry.items->text;
    struct work work = {
        .words = words, .arguments = words_from(entry, 1), .name = module ? text : file_name(entry.items)};
    if (weigh_by_policy(reader, work.name, words, work.arguments))
        return (struct words){0};
    work.program = module ? program_find_module(text) : program_find(work.name);
    if (work.program && work.program->kind != PROGRAM_TOOL) {
        /* A user's own test.py or find.py is not the system's. */
        if (work.program->kind == PROGRAM_LAUNCHER || work.program->kind == PROGRAM_INSTALLER ||
            (module && name_find(&program_index, text) && work.program->kind == PROGRAM_INERT &&
             text.length > 5))
            return entry;
        work.program = NULL;
    } else if (work.program && work.program->usual < USUALLY_LIKELY && !work.program->gpu &&
               !work.program->likely) {
        work.program = NULL;
    }
    run_python_entry(reader, work,
                     module ? (struct python_entry){.module = text} : (struct python_entry){.path = text});
    return (struct words){0};
}

static struct words run_python(struct reader *reader, const struct command *command, struct words words)
{
    struct words rest = words_from(words, 1);
    struct code code = command->input;
    while (rest.count && *rest.items->text.bytes == '-' && rest.items->text.length > 1) {
        struct span option = rest.items->text;
        char letter = (char)(option.bytes[1] == '-' ? '-' : option.bytes[option.length - 1]);
        rest = words_from(rest, letter == 'W' || letter == 'X' ? 2 : 1);
        if (letter == 'm' && rest.count &&
            name_in(rest.items->text, "cProfile pdb mpi4py mpi4py.futures scalene"))
            rest = words_from(rest, rest.count > 1 && span_is(rest.items[1].text, "-o") ? 3 : 1);
        else if (letter == 'm' && rest.count)
            return run_python_program(reader, words, rest, true);
        else if (letter == 'c' && rest.count) {
            code = code_in(reader, rest);
            rest.count = 0;
        }
    }
    if (rest.count && !span_is(rest.items->text, "-"))
        return run_python_program(reader, words, rest, false);
    if (code.text.length)
        run_python_entry(reader, (struct work){.words = words, .arguments = rest},
                         (struct python_entry){.code = code});
    else if (words.count == 1 || rest.count)
        reader->open_work = true;
    return (struct words){0};
}

static void run_launcher(struct reader *reader, const struct program *program, struct words words)
{
    if (program->verbs && (words.count < 2 || !name_in(words.items[1].text, program->verbs)))
        return;
    struct scope *scope = reader_change_scope(reader);
    scope->given = clue_of_words(reader->arena, words);
    scope->given_in_doubt = false;
    scope->launched = true;
    struct work work = {.words = words, .arguments = words_from(words, 1), .own = true};
    for (size_t i = 1; i < words.count; i++) {
        struct span text = words.items[i].text;
        bool module = span_is(words.items[i - 1].text, "-m") || span_is(words.items[i - 1].text, "--module");
        if (!module && !span_ends(text, ".py"))
            continue;
        work.name = module ? text : file_name(&words.items[i]);
        if (!weigh_by_policy(reader, work.name, words, words_from(words, i + 1)))
            run_python_entry(reader, work,
                             module ? (struct python_entry){.module = text}
                                    : (struct python_entry){.path = text});
        return;
    }
    if (words.count > 1)
        weigh_work(reader, &work);
}

/* Reads `code` as a shell of its own would. */
static void run_in_shell(struct reader *reader, struct code code, struct words parameters, bool bash)
{
    struct words outer = reader->shell.parameters;
    if (bash != reader_scope(reader)->in_bash)
        reader_change_scope(reader)->in_bash = bash;
    reader->shell.parameters = parameters;
    shell_read(&reader->shell, code);
    reader->shell.parameters = outer;
}

/* The program that a #! line names, without its folder or /usr/bin/env. */
static struct span interpreter_of(struct span text)
{
    if (span_starts(text, BYTE_ORDER_MARK))
        text = span_between(text.bytes + strlen(BYTE_ORDER_MARK), span_end(text));
    if (!span_starts(text, "#!"))
        return span_of("bash");
    struct span line = span_before(span_before(span_between(text.bytes + 2, span_end(text)), '\n'), '\r');
    for (;;) {
        struct span word = span_before(span_before(line, ' '), '\t');
        struct span name = span_after_last(word, '/');
        if (word.length == line.length || (word.length && !span_is(name, "env") && *word.bytes != '-'))
            return name;
        line = span_between(span_end(word) + 1, span_end(line));
        if (span_end(line) - text.bytes > 256) /* as the kernel's limit */
            return name;
    }
}

void reader_run_text(struct reader *reader, struct code code, const char *body, struct words words)
{
    struct span name = interpreter_of(code.text);
    const struct program *interpreter = program_find(name);
    struct work work = {.words = words, .arguments = words_from(words, 1), .own = true, .code = code};
    if (interpreter && interpreter->kind == PROGRAM_SHELL) {
        code.text = span_between(body, span_end(code.text));
        run_in_shell(reader, code, work.arguments, span_is(name, "bash"));
        return;
    }
    reader->may_make_step |= span_holds(code.text, "srun");
    reader->handles_signal |= code.text.bytes == reader->script.bytes;
    if ((interpreter && interpreter->kind == PROGRAM_PYTHON) || span_is(name, "uv")) {
        run_python_entry(reader, work, (struct python_entry){.code = code});
        return;
    }
    work.code_place =
        interpreter && interpreter->kind == PROGRAM_INTERPRETER ? foreign_gpu_code(code.text) : NULL;
    weigh_work(reader, &work);
}

/* `words` start at the file of a program that is not in the tables. */
static void run_file(struct reader *reader, struct words words, bool by_shell)
{
    struct span path = words.items->text;
    struct work work = {.words = words, .arguments = words_from(words, 1), .name = file_name(words.items)};
    work.own = by_shell || work.name.length < path.length || is_unknown(path);
    bool script = by_shell || span_ends(path, "sh");
    struct code code = work.own ? text_of(reader, path) : (struct code){0};
    if (code.text.length && (script || span_starts(code.text, "#!")) && !terms_of(work.name).submits) {
        reader_run_text(reader, code, code.text.bytes, words);
        return;
    }
    reader->may_make_step |= script || is_unknown(work.name);
    weigh_work(reader, &work);
}

void reader_source(struct reader *reader, struct span path)
{
    /* Start-up files are full of habits that say nothing of this job. */
    struct span name = span_after_last(path, '/');
    if (*name.bytes == '.' || span_holds(path, "/etc/") || span_starts(name, "activate") ||
        span_ends(name, "rc"))
        return;
    struct code code = text_of(reader, path);
    if (code.text.bytes)
        shell_read(&reader->shell, code);
    else
        reader->may_make_step = reader->handles_signal = true;
}

static struct words run_shell(struct reader *reader, const struct command *command, struct words words)
{
    bool bash = span_is(file_name(words.items), "bash");
    bool has_code = false;
    struct words rest = words_from(words, 1);
    for (; rest.count && *rest.items->text.bytes == '-'; rest = words_from(rest, 1)) {
        struct span option = rest.items->text;
        if (span_is(option, "-n"))
            return (struct words){0};
        has_code |= !span_starts(option, "--") && span_holds(option, "c");
        if (span_ends(option, "o") || span_is(option, "--rcfile"))
            rest = words_from(rest, 1);
    }
    if (has_code && rest.count)
        run_in_shell(reader, code_in(reader, rest), words_from(rest, reader->quotes_lost ? rest.count : 2),
                     bash);
    else if (command->input.text.length && (!rest.count || span_is(words.items[1].text, "-s")))
        run_in_shell(reader, command->input, rest, bash);
    else if (!rest.count)
        reader->open_work = true;
    else if (program_find(file_name(rest.items)) && span_ends(rest.items->text, ".sh"))
        return rest;
    else if (!weigh_by_policy(reader, file_name(rest.items), rest, words_from(rest, 1)))
        run_file(reader, rest, true);
    return (struct words){0};
}

static void run_interpreter(struct reader *reader, const struct command *command, struct work work)
{
    work.code = command->input;
    work.code_place = foreign_gpu_code(work.code.text);
    for (size_t i = 0; i < work.arguments.count && !work.code_place; i++) {
        const struct word *word = &work.arguments.items[i];
        work.code = (struct code){word->text, word->at};
        if (span_ends(word->text, ".jl") || span_ends(word->text, ".R") || span_ends(word->text, ".m")) {
            work.name = file_name(word);
            work.own = work.program->usual != USUALLY_CPU;
            work.code = text_of(reader, word->text);
        }
        if (shell_spend(&reader->shell, work.code.text.length))
            work.code_place = foreign_gpu_code(work.code.text);
    }
    weigh_work(reader, &work);
}

/* Remembers a program that is built for a GPU, in case the script runs it. */
static void run_compiler(struct reader *reader, const struct program *program, struct words words)
{
    struct signs signs = signs_of(program, words_from(words, 1));
    struct span output = span_of("a.out");
    for (size_t i = 1; i + 1 < words.count; i++)
        if (span_is(words.items[i].text, "-o"))
            output = file_name(&words.items[i + 1]);
    reader->installs = true;
    if (signs.usual == USUALLY_GPU && !signs.idle)
        shell_define(&reader->shell, SYMBOL_BUILT, output, (struct code){0});
}

static bool starts_programs(const struct program *program)
{
    return program->kind == PROGRAM_PYTHON || program->kind == PROGRAM_LAUNCHER ||
           program->kind == PROGRAM_SRUN ||
           (program->kind == PROGRAM_WRAPPER && program->verbs && program->gpu);
}

/* An unknown program may be a wrapper: "$RUN python train.py", "./with_env.sh torchrun ...". */
static struct words run_unknown(struct reader *reader, struct words words)
{
    struct span name = file_name(words.items);
    bool variable = *name.bytes == '$';
    if (span_ends(name, ".py"))
        return run_python_program(reader, words, words, false);
    if (terms_of(name).submits)
        return (struct words){0};
    for (size_t i = 1; i < words.count && i < SEARCH_WORDS; i++) {
        struct span text = words.items[i].text;
        struct span before = words.items[i - 1].text;
        if (variable && i <= 2 && (span_ends(text, ".py") || span_is(before, "-m")))
            return run_python_program(reader, words, words_from(words, i), span_is(before, "-m"));
        if (*text.bytes == '-' ||
            (*before.bytes == '-' && !span_holds(before, "=") && !span_is(before, "--")))
            continue;
        const struct program *program = program_find(span_after_last(text, '/'));
        if (program && i + 1 < words.count &&
            (starts_programs(program) ||
             (variable && (program->kind == PROGRAM_TOOL || program->kind == PROGRAM_SHELL))))
            return words_from(words, i);
    }
    run_file(reader, words, false);
    return (struct words){0};
}

static const struct program *program_of(const struct reader *reader, struct words words)
{
    struct span path = words.items->text;
    struct span name = file_name(words.items);
    const struct program *program = program_find(name);
    /* The user's ./test or ./sort is not the system's. */
    bool local = span_starts(path, "./") && path.length == name.length + 2;
    if (program && local && (program->kind == PROGRAM_INERT || program->kind >= FIRST_BUILTIN))
        return NULL;
    return program && local && shell_find(&reader->shell, SYMBOL_BUILT, name) ? NULL : program;
}

/* Returns the words of a command that this one runs in turn, if there is one. */
static struct words run_words(struct reader *reader, const struct program *program,
                              const struct command *command, struct words words)
{
    struct span name = file_name(words.items);
    struct work work = {.words = words, .arguments = words_from(words, 1), .program = program, .name = name};
    if (!name.length || weigh_by_policy(reader, name, words, work.arguments))
        return (struct words){0};
    if (!program)
        return run_unknown(reader, words);
    switch (program->kind) {
    case PROGRAM_INERT:
        break;
    case PROGRAM_INSTALLER:
        reader->installs = true;
        break;
    case PROGRAM_TOOL:
        weigh_work(reader, &work);
        break;
    case PROGRAM_INTERPRETER:
        run_interpreter(reader, command, work);
        break;
    case PROGRAM_LAUNCHER:
        run_launcher(reader, program, words);
        break;
    case PROGRAM_PYTHON:
        return run_python(reader, command, words);
    case PROGRAM_SHELL:
        return run_shell(reader, command, words);
    case PROGRAM_COMPILER:
        run_compiler(reader, program, words);
        break;
    case PROGRAM_PROBE:
        reader->probe_alone |= !command->guarded && !reader->shell.conditions;
        reader->open_work = true;
        hint_offer(reader, &reader->probe, 2, words);
        break;
    case PROGRAM_WRAPPER:
    case PROGRAM_CONDA:
    case PROGRAM_SRUN:
    case PROGRAM_FIND:
        return wrapper_unwrap(reader, program, words);
    default:
        builtin_run(reader, program, command, words);
    }
    return (struct words){0};
}

void reader_run(void *context, const struct command *command)
{
    struct reader *reader = context;
    const struct scope *scope = reader_scope(reader);
    struct words words = command->words;
    const char *at = (command->assignments.count ? command->assignments : words).items->at;
    if ((uintptr_t)at - (uintptr_t)reader->script.bytes < reader->script.length)
        reader->script_place = at;
    for (size_t i = 0; i < command->assignments.count; i++) {
        if (!words.count)
            shell_assign(&reader->shell, &command->assignments.items[i]);
        reader_note_variable(reader, &command->assignments.items[i]);
    }
    /* Only a function or a builtin changes the shell that runs it. */
    bool lasts = !words.count || shell_call(&reader->shell, words);
    if (!lasts) {
        const struct program *program = program_of(reader, words);
        lasts = program && program->kind >= FIRST_BUILTIN;
        words = run_words(reader, program, command, words);
        while (words.count && !shell_call(&reader->shell, words))
            words = run_words(reader, program_of(reader, words), command, words);
    }
    if (!lasts || (command->words.count && command->assignments.count))
        reader->shell.scope = scope;
}
