/* Judges prints with an exported ridgeguard model and ONNX Runtime alone.
 *
 *   cc check.c -I ORT/include -L ORT/lib -lonnxruntime -o check
 *   ./check door.onnx print.pgm...
 *
 * Writes file,verdict,score,code,sensor for each print. Exits with 0 if all are live, 1 if
 * one is not, and 2 on an error. With a scanner, hand its buffer to judge().
 */
#define _XOPEN_SOURCE 600 /* for putenv */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <onnxruntime_c_api.h>

enum { UNDECIDED = -1, SPOOF = 0, LIVE = 1, MOST_PIXELS = 12000000 };

typedef struct {
    int64_t verdict;
    float score;          /* NaN when undecided */
    int64_t code, sensor; /* indices into the lists in the model's metadata, or -1 */
} Result;

static const OrtApi *ort;

static void fail(const char *what, const char *why) {
    fprintf(stderr, "error: %s: %s\n", what, why);
    exit(2);
}

static void must(OrtStatus *status) {
    if (status) fail("ONNX Runtime", ort->GetErrorMessage(status));
}

/* `pixels` is one print as captured: 8-bit grey, row after row, with no padding. */
static Result judge(OrtSession *session, uint8_t *pixels, int64_t width, int64_t height) {
    const char *input_name = "pixels", *output_names[] = {"verdict", "score", "code", "sensor"};
    const int64_t shape[] = {height, width};
    OrtMemoryInfo *memory;
    OrtValue *input, *outputs[4] = {NULL};
    void *values[4];

    must(ort->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &memory));
    must(ort->CreateTensorWithDataAsOrtValue(memory, pixels, (size_t)(width * height), shape, 2,
                                             ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8, &input));
    must(ort->Run(session, NULL, &input_name, (const OrtValue *const *)&input, 1, output_names, 4,
                  outputs));
    for (int i = 0; i < 4; i++) must(ort->GetTensorMutableData(outputs[i], &values[i]));
    Result result = {*(int64_t *)values[0], *(float *)values[1], *(int64_t *)values[2],
                     *(int64_t *)values[3]};

    for (int i = 0; i < 4; i++) ort->ReleaseValue(outputs[i]);
    ort->ReleaseValue(input);
    ort->ReleaseMemoryInfo(memory);
    return result;
}

/* The next number of a PGM's header, or 0. Takes the one blank that ends it. */
static int64_t read_number(FILE *file) {
    int64_t number = 0;
    int next;
    while (isspace(next = getc(file)) || next == '#')
        if (next == '#')
            while ((next = getc(file)) != '\n' && next != EOF) continue;
    for (; isdigit(next) && number <= MOST_PIXELS; next = getc(file))
        number = 10 * number + next - '0';
    return isspace(next) ? number : 0;
}

static uint8_t *read_pgm(const char *path, int64_t *width, int64_t *height) {
    FILE *file = fopen(path, "rb");
    if (!file) fail(path, "can't be opened");
    if (getc(file) != 'P' || getc(file) != '5' || !(*width = read_number(file)) ||
        !(*height = read_number(file)) || read_number(file) != 255)
        fail(path, "not a binary PGM with 8-bit pixels");
    size_t count = (size_t)(*width * *height);
    uint8_t *pixels = *width * *height <= MOST_PIXELS ? malloc(count) : NULL;
    if (!pixels) fail(path, "too large");
    if (fread(pixels, 1, count, file) != count) fail(path, "cut short");
    fclose(file);
    return pixels;
}

int main(int count, char **arguments) {
    OrtEnv *environment;
    OrtSessionOptions *options;
    OrtSession *session;
    int status = 0;

    if (count < 3) fail("usage", "check MODEL.onnx PRINT.pgm...");
    putenv("ORT_DISABLE_TELEMETRY=1"); /* its usage reports are on by default */
    ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    if (!ort) fail("ONNX Runtime", "the library is older than its header");
    must(ort->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "ridgeguard", &environment));
    must(ort->DisableTelemetryEvents(environment));
    must(ort->CreateSessionOptions(&options));
    must(ort->SetIntraOpNumThreads(options, 1));
    /* On Windows the path is a wide string. */
    must(ort->CreateSession(environment, arguments[1], options, &session));

    puts("file,verdict,score,code,sensor");
    for (int i = 2; i < count; i++) {
        int64_t width, height;
        uint8_t *pixels = read_pgm(arguments[i], &width, &height);
        Result result = judge(session, pixels, width, height);
        printf("%s,%" PRId64 ",%.9g,%" PRId64 ",%" PRId64 "\n", arguments[i], result.verdict,
               isnan(result.score) ? NAN : result.score, result.code, result.sensor);
        if (result.verdict != LIVE) status = 1;
        free(pixels);
    }

    ort->ReleaseSession(session);
    ort->ReleaseSessionOptions(options);
    ort->ReleaseEnv(environment);
    return status;
}
