-- A lease belongs to one worker, which renews it while it lives. Only that worker can end it.

local function least_urgency()
    return count('attempted') < pace.max_pages and pace.least_urgency or OWED
end

local function take_back(key, url)
    if url[STATE] == LEASED then
        -- Its request may have gone out a moment ago.
        steps.arrived(url[HOST], 1)
        leave_host(url[HOST], 0, false)
    end
    take_out(key, url)
    put_in(key, url, WAITING)
end

local function poorest_just_leased()
    while pace.patience > 0 do
        local key, priority = first_in(JUST_LEASED)
        if not key then break end
        if read(URLS, key)[LEASED_AT] > now - math.min(pace.patience, pace.moment) then return priority end
        call('ZREM', JUST_LEASED, key)
    end
    return -math.huge
end

local function first_due(set)
    local _, due = first_in(set)
    return tonumber(due)
end

function steps.next_ready()
    local soonest
    find_host(OPEN, least_urgency(), pace.domain_delay > 0 and 64 or 0, function(_, name)
        local domain = domain_named(name)
        if domain.ready_at > now then soonest = least(soonest, domain.ready_at) end
    end)
    return least(least(soonest, first_due(RESTING)), least(first_due(LEASES), first_due(RETRIES)))
end

-- Gives the key and the record of the best URL that may be fetched now.
local function choose()
    -- Any lease may become an item.
    local name = count('outcome kept') + call('ZCARD', LEASES) < pace.max_items and pick_host(least_urgency())
    if not name then return end
    local key = string.sub(call('ZRANGE', QUEUE .. name, '0', '0')[1], 7)
    local url = read(URLS, key)
    if url[URGENCY] > NORMAL or url[PRIORITY] >= pace.nearly_as_good * poorest_just_leased() then return key, url end
end

-- Gives the leased URL, if any, and the time until which there is no other. After a lease, that needs `look_ahead`.
function steps.lease(look_ahead)
    for _, set in ipairs({LEASES, RETRIES}) do
        for _, key in ipairs(call('ZRANGEBYSCORE', set, '-inf', now, 'LIMIT', '0', '500')) do
            take_back(key, read(URLS, key))
        end
    end
    local leased, key, url = {}, choose()
    if key then
        local charge = url[URGENCY] < OWED and 1 or 0
        leased[key] = pack(url)
        take_out(key, url)
        url[URGENCY] = math.max(url[URGENCY], OWED)
        put_in(key, url, LEASED, now + pace.lease_time)
        bump('attempted', charge)
        enter_host(url[HOST], charge)
        if not look_ahead or choose() then return {leased, false} end
    end
    return {leased, steps.next_ready() or math.huge}
end

local function end_lease(key, refund, unsent)
    local url = read(URLS, key)
    if not url or url[HOLDER] ~= me then return false end
    take_out(key, url)
    bump('attempted', -refund)
    leave_host(url[HOST], refund, unsent)
    return url
end

function steps.finish(key, outcome, reason, value)
    local url = end_lease(key, 0, false)
    if url then
        url[OUTCOME], url[REASON], url[VALUE] = outcome, reason, value
        put_in(key, url, DONE)
    end
end

-- These two take the urgency that the URL had before its lease.
function steps.set_aside(key, urgency, outcome, reason)
    local url = end_lease(key, urgency < OWED and 1 or 0, true)
    if url then
        url[URGENCY], url[OUTCOME], url[REASON] = math.min(urgency, FIRST), outcome, reason
        put_in(key, url, SET_ASIDE)
    end
end

function steps.give_back(key, urgency, unsent)
    local url = end_lease(key, urgency < OWED and 1 or 0, unsent)
    if url then
        url[URGENCY] = urgency
        put_in(key, url, WAITING)
    end
end

function steps.retry(key, due, reason, attempts)
    local url = end_lease(key, 0, false)
    if url then
        url[REASON], url[ATTEMPTS] = reason, url[ATTEMPTS] + attempts
        put_in(key, url, DEFERRED, due)
    end
end

function steps.charge(name, pages)
    local host = edit_host(name)
    host.pages = host.pages + pages
    bump('attempted', pages)
end

-- The worker names the leases that it knows of. One that it doesn't, after a lost reply or a restart, runs out.
function steps.renew(keys)
    for _, key in ipairs(keys) do
        local url = read(URLS, key)
        if url and url[HOLDER] == me then call('ZADD', LEASES, now + pace.lease_time, key) end
    end
end

function steps.recover()
    for _, key in ipairs(call('ZRANGE', LEASES, 0, -1)) do
        local url = read(URLS, key)
        if url[HOLDER] == me or not is_alive(read(WORKERS, url[HOLDER])) then take_back(key, url) end
    end
end

function steps.has_work(by, paused)
    if first_due(LEASES) or (first_due(RETRIES) and first_due(RETRIES) <= by) then return true end
    local any_ready = find_host(RANKED, least_urgency(), math.huge, function(name, domain)
        local host = host_named(name)
        return ready_at(host, domain_named(domain)) <= by and (paused or not host.paused)
    end)
    return any_ready and (count('attempted') < pace.max_pages or count('owed') > 0)
end

function steps.restore_attempted(attempted)
    bump('attempted', math.max(attempted - count('attempted'), 0))
end
