-- One record for each URL, and the indexes that its state puts it in. records.py has the same order of fields,
-- and the same rule for a place in a queue.

local URL, HOST, KIND, STATE, URGENCY, PRIORITY, DEPTH, EVIDENCE = 1, 2, 3, 4, 5, 6, 7, 10
local ATTEMPTS, VIA, OUTCOME, REASON, VALUE, NUMBER, HOLDER, LEASED_AT = 11, 12, 13, 14, 15, 16, 17, 18
-- Each write ends a record with new random bytes, so those alone tell whether it has changed.
local STAMP = 19
local WAITING, LEASED, DEFERRED, DONE, SET_ASIDE = 0, 1, 2, 3, 4
local PAGE, LISTING = 0, 3
local URLS, CHILDREN, ASIDE = prefix .. 'urls', prefix .. 'children', prefix .. 'aside:'
local LEASES, JUST_LEASED, RETRIES = prefix .. 'leases', prefix .. 'just leased', prefix .. 'retries'

-- Members with one score sort by their bytes, so equal links go in order of discovery.
local function place_in_queue(key, url)
    return struct.pack('>I6', url[NUMBER]) .. key
end

local function tally(url, amount)
    if url[KIND] == PAGE then bump('outcome ' .. (url[OUTCOME] or 'waiting'), amount) end
    if url[STATE] == WAITING and url[URGENCY] == OWED then bump('owed', amount) end
end

local function store(key, url)
    url[HOLDER], url[LEASED_AT], url[STAMP] = url[HOLDER] or false, url[LEASED_AT] or false, stamp
    local packed = pack(url)
    call('HSET', URLS, key, packed)
    if url[STATE] == WAITING then
        call('ZADD', QUEUE .. url[HOST], rank(url[URGENCY], url[PRIORITY]), place_in_queue(key, url))
        touched[url[HOST]] = true
    end
    return packed
end

-- Call this before a change to a URL's state, host, urgency or outcome, and `put_in` after it.
local function take_out(key, url)
    tally(url, -1)
    if url[STATE] == WAITING then
        call('ZREM', QUEUE .. url[HOST], place_in_queue(key, url))
        touched[url[HOST]] = true
    elseif url[STATE] == LEASED then
        call('ZREM', LEASES, key)
        call('ZREM', JUST_LEASED, key)
        url[HOLDER], url[LEASED_AT] = false, false
    elseif url[STATE] == DEFERRED then
        call('ZREM', RETRIES, key)
    elseif url[STATE] == SET_ASIDE then
        call('SREM', ASIDE .. url[OUTCOME], key)
    end
end

local function put_in(key, url, state, due)
    url[STATE] = state
    tally(url, 1)
    if state == LEASED then
        url[HOLDER], url[LEASED_AT] = me, now
        call('ZADD', LEASES, due, key)
        call('ZADD', JUST_LEASED, url[PRIORITY], key)
    elseif state == DEFERRED then
        call('ZADD', RETRIES, due, key)
    elseif state == SET_ASIDE then
        call('SADD', ASIDE .. url[OUTCOME], key)
    end
    changed.urls[key] = store(key, url)
end

local function insert(key, url, domain)
    bump('urls', 1)
    url[NUMBER] = count('urls')
    add_host(url[HOST], domain)
    put_in(key, url, url[STATE])
end

local function replace(key, url, new, domain)
    take_out(key, url)
    new[NUMBER] = url[NUMBER]
    add_host(new[HOST], domain)
    put_in(key, new, new[STATE])
end

-- Takes scores and places in turn. The host keeps its own places unless its best URL moves or is passed.
local function move_in_queue(name, moved)
    local first, best = first_in(QUEUE .. name)
    best = tonumber(best)
    for i = 1, #moved, 2 do
        touched[name] = touched[name] or moved[i + 1] == first or tonumber(moved[i]) < best or nil
    end
    write_many('ZADD', QUEUE .. name, moved)
end

-- Replaces records that are still as the worker read them, and gives those that are not. The worker has packed the new
-- ones, since to unpack them here would cost three times as much. Each that moves in a queue has a host and a place.
function steps.rewrite(keys, stamps, after, queues, scores, places)
    local overtaken, records, moves = {}, {}, {}
    for i, packed in ipairs(read_many(URLS, keys)) do
        if not packed or string.sub(packed, -#stamps[i]) ~= stamps[i] then
            overtaken[keys[i]] = packed or nil
        else
            local last = #records
            records[last + 1], records[last + 2] = keys[i], after[i]
            if queues[i] then
                local moved = moves[queues[i]] or {}
                moves[queues[i]], last = moved, #moved
                moved[last + 1], moved[last + 2] = scores[i], places[i]
            end
        end
    end
    write_many('HSET', URLS, records)
    for name, moved in pairs(moves) do move_in_queue(name, moved) end
    return overtaken
end

-- Adds new links and rewrites known ones. Gives the URLs that were not as the worker had read them.
function steps.pool(new, ...)
    local overtaken = ... and steps.rewrite(...) or {}
    for _, link in ipairs(new) do
        local packed = call('HGET', URLS, link[1])
        if packed then overtaken[link[1]] = packed else insert(link[1], link[2], link[3]) end
    end
    return overtaken
end

function steps.requeue(key, new, domain, states)
    local url = read(URLS, key)
    if not url then return insert(key, new, domain) end
    if not string.find(states, url[STATE], 1, true) then return end
    take_out(key, url)
    add_host(new[HOST], domain)
    if url[STATE] ~= WAITING and url[STATE] ~= DEFERRED then url[URGENCY], url[ATTEMPTS] = NORMAL, 0 end
    url[URL], url[HOST], url[VIA], url[OUTCOME], url[REASON] = new[URL], new[HOST], new[VIA], false, new[REASON]
    url[DEPTH], url[URGENCY] = math.min(url[DEPTH], new[DEPTH]), math.max(url[URGENCY], new[URGENCY])
    put_in(key, url, WAITING)
end

-- Takes in URLs from a data folder. What has been fetched, here or there, stays so, unless a revisit is owed.
function steps.restore(links)
    for _, link in ipairs(links) do
        local key, new = link[1], link[2]
        local url = read(URLS, key)
        local revisit = new[STATE] == WAITING and new[URGENCY] == OWED and (new[VALUE] or new[KIND] == LISTING)
        if not url then
            insert(key, new, link[3])
        elseif url[STATE] ~= LEASED and (revisit or (new[STATE] == DONE and url[STATE] ~= DONE)) then
            replace(key, url, new, link[3])
        end
    end
    changed.urls = {}
end

-- Gives whether there may be more.
function steps.reopen(outcome)
    local keys = call('SRANDMEMBER', ASIDE .. outcome, 500)
    for _, key in ipairs(keys) do
        local url = read(URLS, key)
        take_out(key, url)
        url[OUTCOME], url[REASON] = false, ''
        put_in(key, url, WAITING)
    end
    return #keys > 0
end

function steps.set_outcome(key, outcome, reason)
    local url = read(URLS, key)
    if url and url[STATE] == DONE then
        take_out(key, url)
        url[OUTCOME], url[REASON] = outcome, reason
        put_in(key, url, DONE)
    end
end

function steps.set_value(key, value)
    local url = read(URLS, key)
    if url then
        url[VALUE] = value
        changed.urls[key] = store(key, url)
    end
end

-- Gives the keys that are next in line, and the records of those that are not among the joined keys `known`.
function steps.head(most, known)
    local keys, unknown = {}, {}
    for turn, name in ipairs(steps.leading(4)) do
        for _, member in ipairs(call('ZRANGE', QUEUE .. name, '0', math.max(math.floor(most / turn ^ 2), 1) - 1)) do
            local key = string.sub(member, 7)
            keys[#keys + 1] = key
            if not string.find(known, key, 1, true) then unknown[#unknown + 1] = key end
        end
    end
    return {keys, unknown, read_many(URLS, unknown)}
end

function steps.set_children(key, children)
    call('HSET', CHILDREN, key, children)
end
