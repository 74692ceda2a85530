/* Built as libcupti.so.12. Its other functions are found in the driver that it links. */
#include "stand_in.h"

CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = stand_in_api_version();
    return CUPTI_SUCCESS;
}
