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

local added = {}

local function bump(name, amount)
    added[name] = (added[name] or 0) + amount
end

local function count(name)
    return (tonumber(call('HGET', COUNTS, name)) or 0) + (added[name] or 0)
end

local function read(hash, field)
    local packed = call('HGET', hash, field)
    return packed and unpack_record(packed)
end

local function least(a, b)
    return a and b and math.min(a, b) or a or b
end

local function is_alive(worker)
    return worker and not worker.left and worker.seen > now - worker.timeout
end
