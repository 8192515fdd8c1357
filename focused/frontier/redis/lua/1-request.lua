-- The files of this folder are joined, in order, into one script. A request is a list of steps, which the server runs
-- as one. KEYS[1] is the prefix of the crawl's keys. Messages and records are MessagePack, with false for "none".
-- A URL's key is 8 bytes, since a Lua number can't hold 63 bits.

local call, pack, unpack_record = redis.call, cmsgpack.pack, cmsgpack.unpack
local request, prefix = unpack_record(ARGV[1]), KEYS[1]
local me, pace, now = request.worker, request.pace, request.now
if not now then
    local time = call('TIME')
    now = time[1] + time[2] / 1e6
end

local CRAWL, COUNTS, WORKERS = prefix .. 'crawl', prefix .. 'counts', prefix .. 'workers'
local steps = {}

-- What this request has changed, which the worker also keeps in its own folder.
local changed = {urls = {}, hosts = {}, facts = {}}

-- Every reply has these counts, in this order.
local TOLD = {'attempted', 'outcome kept', 'news', 'offered', 'facts'}
local stored_counts, added = {}, {}
for i, value in ipairs(call('HMGET', COUNTS, unpack(TOLD))) do stored_counts[TOLD[i]] = tonumber(value) or 0 end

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

local function least(a, b)
    return a and b and math.min(a, b) or a or b
end

local function is_alive(worker)
    return worker and not worker.left and worker.seen > now - worker.timeout
end
