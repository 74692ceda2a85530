/* Phases from the real NVTX 3 headers. */
#include "support.h"

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>

static nvtxEventAttributes_t event_with(nvtxMessageType_t type, nvtxMessageValue_t message)
{
    return (nvtxEventAttributes_t){ .version = NVTX_VERSION,
                                    .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                    .messageType = type,
                                    .message = message };
}

static nvtxEventAttributes_t ascii(const char *name)
{
    return event_with(NVTX_MESSAGE_TYPE_ASCII, (nvtxMessageValue_t){ .ascii = name });
}

static nvtxEventAttributes_t registered(nvtxStringHandle_t name)
{
    return event_with(NVTX_MESSAGE_TYPE_REGISTERED, (nvtxMessageValue_t){ .registered = name });
}

static void use_every_form(char **arguments)
{
    (void)arguments;
    nvtxDomainHandle_t domain = nvtxDomainCreateW(L"solver");
    const nvtxEventAttributes_t events[] = {
        ascii("event"),
        event_with(NVTX_MESSAGE_TYPE_UNICODE, (nvtxMessageValue_t){ .unicode = L"wide event" }),
        registered(nvtxDomainRegisterStringA(domain, "registered")),
        registered(nvtxDomainRegisterStringW(domain, L"wide registered")),
    };
    for (size_t i = 0; i < COUNT(events); i++) {
        nvtxRangePushEx(&events[i]);
        nvtxRangePop();
        nvtxRangeEnd(nvtxRangeStartEx(&events[i]));
        nvtxDomainRangePushEx(domain, &events[i]);
        nvtxDomainRangePop(domain);
        nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &events[i]));
    }
    nvtxRangeEnd(nvtxRangeStartA("plain"));
    nvtxRangeEnd(nvtxRangeStartW(L"\u00e9\u6c34\U0001F30A"));
    nvtxMarkA("not a range");
    print_value("outer", nvtxRangePushA("plain"));
    print_value("inner", nvtxRangePushW(L"wide"));
    print_value("inner_popped", nvtxRangePop());
    print_value("outer_popped", nvtxRangePop());
    print_value("stray_is_negative", nvtxRangePop() < 0);
    nvtxDomainDestroy(domain);
}

/* A pop ends the innermost range of its own domain. */
static void overlap_domains(char **arguments)
{
    (void)arguments;
    nvtxDomainHandle_t domain = nvtxDomainCreateA("io");
    nvtxEventAttributes_t event = ascii("write");
    double begin = wall_clock();
    nvtxRangePushA("compute");
    sleep_for(0.2);
    double middle = wall_clock();
    nvtxDomainRangePushEx(domain, &event);
    sleep_for(0.1);
    nvtxRangePop();
    print_value("compute", wall_clock() - begin);
    sleep_for(0.2);
    nvtxDomainRangePop(domain);
    print_value("write", wall_clock() - middle);
}

static nvtxRangeId_t ranges[100];
static double began;

static void *end_oldest_first(void *unused)
{
    sleep_for(0.2);
    nvtxRangeEnd(ranges[0]);
    print_value("first", wall_clock() - began);
    sleep_for(0.2);
    nvtxRangeEnd(ranges[1]);
    print_value("second", wall_clock() - began);
    return unused;
}

/* With an argument, the thread that began the ranges goes on to mark another. */
static void end_on_another_thread(char **arguments)
{
    ranges[0] = nvtxRangeStartA("first");
    began = wall_clock();
    ranges[1] = nvtxRangeStartA("second");
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, end_oldest_first, NULL) == 0);
    pthread_join(thread, NULL);
    sleep_for(0.2);
    if (arguments[0])
        nvtxRangeEnd(nvtxRangeStartA(arguments[0]));
}

static void keep_many_in_flight(char **arguments)
{
    (void)arguments;
    for (size_t i = 0; i < COUNT(ranges); i++)
        ranges[i] = nvtxRangeStartA("request");
    for (size_t i = 0; i < COUNT(ranges); i++)
        nvtxRangeEnd(ranges[i]);
    nvtxRangePushA("after");
    nvtxRangePop();
}

ROUTINE void exchange(nvtxDomainHandle_t domain)
{
    nvtxEventAttributes_t event = ascii("ncclAllReduce");
    nvtxDomainRangePushEx(domain, &event);
    COMPUTE_FOR(0.1);
    nvtxDomainRangePop(domain);
}

ROUTINE void use_library(char **arguments)
{
    exchange(nvtxDomainCreateA(arguments[0]));
}

int main(int count, char **arguments)
{
    static const struct test_case cases[] = {
        { "forms", use_every_form },
        { "overlap", overlap_domains },
        { "handover", end_on_another_thread },
        { "in-flight", keep_many_in_flight },
        { "library", use_library },
    };
    (void)count;
    return run_case(cases, COUNT(cases), arguments);
}
