-- The files of this folder are joined, in order, into the body of a function, which script.py gives the `prefix` of a
-- crawl's keys. It returns the function that serves a request: a list of steps, which the server runs as one.
-- Messages and records are MessagePack, with false for "none". A URL's key is 8 bytes, since a Lua number can't hold
-- 63 bits. Constant arguments of commands are strings, since Redis is slow to write out a number.

local call, pack, unpack_record = redis.call, cmsgpack.pack, cmsgpack.unpack
local CRAWL, COUNTS, WORKERS = prefix .. 'crawl', prefix .. 'counts', prefix .. 'workers'
local steps = {}

-- Every reply has these counts, in this order.
local TOLD = {'attempted', 'outcome kept', 'news', 'offered', 'facts'}

-- Variables outlive a request, so each one is set anew by a function `begin_...`.
local me, pace, packed_pace, now, stamp, stored_counts, added
-- What this request has changed, which the worker also keeps in its own folder.
local changed

local function begin_request(request)
    me, now, stamp = request.worker, request.now, request.stamp
    if request.pace ~= packed_pace then pace, packed_pace = unpack_record(request.pace), request.pace end
    if not now then
        local time = call('TIME')
        now = time[1] + time[2] / 1e6
    end
    changed = {urls = {}, hosts = {}, facts = {}}
    stored_counts, added = {}, {}
    for i, value in ipairs(call('HMGET', COUNTS, unpack(TOLD))) do stored_counts[TOLD[i]] = tonumber(value) or 0 end
end

local function bump(name, amount)
    added[name] = (added[name] or 0) + amount
end

local function count(name)
    stored_counts[name] = stored_counts[name] or tonumber(call('HGET', COUNTS, name)) or 0
    return stored_counts[name] + (added[name] or 0)
end

local function read(hash, field)
    local packed = call('HGET', hash, field)
    return packed and unpack_record(packed)
end

-- A call costs several times what one more argument does, but Lua passes only a few thousand at once.
local AT_ONCE = 2000

local function read_many(hash, fields)
    local values = {}
    for first = 1, #fields, AT_ONCE do
        local some = call('HMGET', hash, unpack(fields, first, math.min(first + AT_ONCE - 1, #fields)))
        if #some == #fields then return some end
        for i, value in ipairs(some) do values[first + i - 1] = value end
    end
    return values
end

local function write_many(command, key, arguments)
    for first = 1, #arguments, AT_ONCE do
        call(command, key, unpack(arguments, first, math.min(first + AT_ONCE - 1, #arguments)))
    end
end

-- Gives the first member of a sorted set and its score, as a string.
local function first_in(set)
    local found = call('ZRANGE', set, '0', '0', 'WITHSCORES')
    return found[1], found[2]
end

local function least(a, b)
    return a and b and math.min(a, b) or a or b
end

local function is_alive(worker)
    return worker and not worker.left and worker.seen > now - worker.timeout
end
