-- For wrk: posts the logs in a file, each time with other numbers and from another origin.
-- Arguments: the file, in which NULs end the logs and "@" stands for a number; a token; the window's number.

local logs, headers, window, sent = {}, nil, nil, 0
local arches = {"x86-64", "x86-64", "arm64", "arm", "x86"}

function init(args)
    for log in assert(io.open(args[1], "rb")):read("*a"):gmatch("[^%z]+") do
        local parts = {}
        for part in log:gmatch("[^@]+") do
            parts[#parts + 1] = part
        end
        logs[#logs + 1] = parts
    end
    headers = "Host: 127.0.0.1\r\nAuthorization: Bearer " .. args[2]
    window = tonumber(args[3])
    math.randomseed(window)
end

function request()
    sent = sent + 1
    -- A few bugs fail often, and most seldom.
    local body = table.concat(logs[1 + math.floor(#logs * math.random() ^ 4)], tostring(math.random(10000, 99999)))
    local run = window * 100000 + math.floor(sent / 40)
    return string.format(
        "POST /api/v1/reports?job=tests-%d&run=%d&commit=%08x%032x&branch=%s&arch=%s&file=console.log&failed=true"
            .. " HTTP/1.1\r\n%s\r\nContent-Length: %d\r\n\r\n",
        sent % 40, run, run * 40503 % 2 ^ 31, run, run % 4 == 0 and "topic-" .. run % 97 or "main",
        arches[1 + sent % #arches], headers, #body) .. body
end
