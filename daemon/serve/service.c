#include "daemon/serve/service.h"

#include "daemon/common/app/ticker.h"

void service_stop_ticker(void *ticker)
{
    ticker_stop(ticker);
}
