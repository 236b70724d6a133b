#include "daemon/service.h"

#include "daemon/ticker.h"

void service_stop_ticker(void *ticker)
{
    ticker_stop(ticker);
}
