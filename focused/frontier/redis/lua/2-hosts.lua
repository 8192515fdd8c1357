-- Whose turn it is. Each host has a queue of its waiting URLs, and stands in `ranked` by the best of them. If it may
-- take another request it is also in `open`, or in `resting` until its delay is over. So a pick reads few hosts.

local NORMAL, FIRST, OWED, RULES = 0, 1, 2, 3
local URGENT = 1e9
local HOSTS, DOMAINS, PAUSED, GOOD = prefix .. 'hosts', prefix .. 'domains', prefix .. 'paused', prefix .. 'good'
local RANKED, OPEN, RESTING, QUEUE = prefix .. 'ranked', prefix .. 'open', prefix .. 'resting', prefix .. 'queue:'
local hosts, domains, changed_domains
-- The hosts whose places in those sets may be out of date.
local touched

local function begin_hosts()
    hosts, domains, changed_domains, touched = {}, {}, {}, {}
end

-- The lowest comes first.
local function rank(urgency, priority)
    return -(urgency * URGENT + priority)
end

local function urgency_at(score)
    return math.floor(0.5 - score / URGENT)
end

local function host_named(name, domain)
    hosts[name] = hosts[name] or read(HOSTS, name)
    if not hosts[name] then
        hosts[name] = {
            domain = domain or name, busy = 0, starting = false, leased_at = 0, ready_at = 0, hold_until = 0,
            delay = 0, closed = false, pages = 0, failures = 0, paused = false, last_good = false,
        }
        changed.hosts[name] = hosts[name]
    end
    return hosts[name]
end

local function edit_host(name)
    touched[name], changed.hosts[name] = true, host_named(name)
    return hosts[name]
end

local function domain_named(name)
    domains[name] = domains[name] or read(DOMAINS, name) or {busy = 0, ready_at = 0}
    return domains[name]
end

local function edit_domain(name)
    changed_domains[name] = domain_named(name)
    return domains[name]
end

local add_host = host_named

-- Notes that a member belongs in a set with this score, or with none that it doesn't.
local function place(moves, member, score)
    if score then
        moves.into[#moves.into + 1] = score
        moves.into[#moves.into + 1] = member
    else
        moves.out[#moves.out + 1] = member
    end
end

local function settle()
    if not next(touched) then return end
    local moves = {}
    for _, set in ipairs({RANKED, OPEN, RESTING}) do moves[set] = {into = {}, out = {}} end
    for name in pairs(touched) do
        local host = host_named(name)
        local _, best = first_in(QUEUE .. name)
        local member, ready_at = host.domain .. ' ' .. name, math.max(host.ready_at, host.hold_until)
        local needed = host.closed and RULES or host.pages >= pace.max_pages_per_host and OWED or NORMAL
        local has_links = best and urgency_at(best) >= needed
        local free = has_links and not host.starting and host.busy < pace.concurrency
        place(moves[RANKED], member, has_links and best)
        place(moves[OPEN], member, free and ready_at <= now and best)
        place(moves[RESTING], member, free and ready_at > now and ready_at)
    end
    for set, members in pairs(moves) do
        write_many('ZADD', set, members.into)
        write_many('ZREM', set, members.out)
    end
    touched = {}
end

local function names_in(member)
    return string.match(member, '(%S*) (.*)')
end

-- Calls `test(host's name, domain's name, score)`, best first, until it gives something. That is mostly at once.
local function find_host(set, least_urgency, most, test)
    settle()
    local start, size = 0, 4
    while start < most do
        local found = call('ZRANGE', set, start, start + size - 1, 'WITHSCORES')
        for i = 1, #found, 2 do
            if urgency_at(found[i + 1]) < least_urgency then return false end
            local domain, name = names_in(found[i])
            local answer = test(name, domain, tonumber(found[i + 1]))
            if answer then return answer end
        end
        if #found < 2 * size then break end
        start, size = start + size, 20
    end
    return false
end

local function ready_at(host, domain)
    return math.max(host.ready_at, host.hold_until, domain.ready_at)
end

local function better_host_is_near(best)
    local much_better = math.max(best / pace.poor, best + pace.noticeable)
    for _, member in ipairs(call('ZRANGEBYSCORE', RANKED, -URGENT / 2, -much_better, 'LIMIT', '0', '64')) do
        local domain, name = names_in(member)
        local host = host_named(name)
        if host.failures == 0 and ready_at(host, domain_named(domain)) <= now + pace.patience
            and (host.busy == 0 or host.leased_at > now - pace.patience) then
            return true
        end
    end
end

local function pick_host(least_urgency)
    for _, member in ipairs(call('ZRANGEBYSCORE', RESTING, '-inf', now, 'LIMIT', '0', '1000')) do
        touched[select(2, names_in(member))] = true
    end
    local best
    local picked = find_host(OPEN, least_urgency, math.huge, function(name, domain_name, score)
        local domain = domain_named(domain_name)
        best = score
        return domain.ready_at <= now and domain.busy < pace.domain_concurrency and name
    end)
    if picked and pace.patience > 0 and urgency_at(best) == NORMAL and better_host_is_near(-best) then return false end
    return picked
end

local function enter_host(name, pages)
    local host = edit_host(name)
    local domain = edit_domain(host.domain)
    host.busy, host.pages, host.leased_at = host.busy + 1, host.pages + pages, now
    host.starting = math.max(host.delay, pace.delay) > 0
    domain.busy, domain.ready_at = domain.busy + 1, now + pace.domain_delay
end

function steps.arrived(name, stretch)
    if host_named(name).starting then
        local host = edit_host(name)
        host.starting, host.ready_at = false, now + math.max(host.delay, pace.delay) * stretch
    end
    if pace.domain_delay > 0 then
        local domain = edit_domain(host_named(name).domain)
        domain.ready_at = math.max(domain.ready_at, now + pace.domain_delay)
    end
end

-- A lease that was never sent costs the host no delay.
local function leave_host(name, refund, unsent)
    local host = edit_host(name)
    local domain = edit_domain(host.domain)
    host.busy, host.pages, domain.busy = math.max(host.busy - 1, 0), host.pages - refund, math.max(domain.busy - 1, 0)
    if unsent then
        host.starting, domain.ready_at = false, domain.ready_at - pace.domain_delay
    elseif host.starting and host.busy == 0 then
        -- A restart of the server lost the word of its arrival.
        steps.arrived(name, 1)
    end
end

steps.host = host_named

function steps.leading(most)
    local names = {}
    find_host(RANKED, NORMAL, 1024, function(name)
        if not host_named(name).paused then names[#names + 1] = name end
        return #names == most
    end)
    return names
end

function steps.set_closed(name, closed)
    edit_host(name).closed = closed
end

function steps.set_delay(name, delay)
    if host_named(name).delay ~= delay then
        local host = edit_host(name)
        host.delay, host.ready_at = delay, math.max(host.ready_at, now + delay)
    end
end

function steps.hold(name, time, failures, paused)
    local host = edit_host(name)
    host.hold_until, host.failures = math.max(host.hold_until, time), failures or host.failures
    host.paused = paused or host.paused
    if paused then call('SADD', PAUSED, name) end
end

function steps.answered(name, good_url)
    local host = host_named(name)
    if (host.paused and host.hold_until > now) or not (good_url or host.paused or host.failures > 0) then return end
    if host.paused then call('SREM', PAUSED, name) end
    edit_host(name)
    host.failures, host.paused, host.last_good = 0, false, good_url or host.last_good
    if good_url and call('ZADD', GOOD, now, name) > 0 then call('ZREMRANGEBYRANK', GOOD, '0', '-33') end
end

function steps.good_url_elsewhere(but)
    for _, name in ipairs(call('ZREVRANGE', GOOD, 0, -1)) do
        if name ~= but and host_named(name).failures == 0 then return host_named(name).last_good end
    end
end

function steps.paused()
    local found = {}
    for i, name in ipairs(call('SMEMBERS', PAUSED)) do found[i] = {name, host_named(name)} end
    return found
end

function steps.release(name)
    if not host_named(name).paused then edit_host(name).hold_until = 0 end
end

-- A new run gives each host another chance, and may have other limits. Gives the cursor to go on from.
function steps.reset_hosts(cursor)
    local found = call('HSCAN', HOSTS, cursor, 'COUNT', 500)
    for i = 1, #found[2], 2 do
        local name = found[2][i]
        local host = host_named(name)
        touched[name] = true
        if host.paused and host.failures > 0 then
            host.hold_until, host.paused = 0, false
            call('SREM', PAUSED, name)
        end
        if host.closed or host.failures > 0 then edit_host(name) end
        host.closed, host.failures = false, 0
    end
    return found[1]
end

function steps.restore_host(name, domain, pages, delay, hold_until, paused, last_good)
    add_host(name, domain)
    steps.hold(name, hold_until, false, paused)
    local host = host_named(name)
    host.pages, host.delay = math.max(host.pages, pages), math.max(host.delay, delay)
    host.last_good = host.last_good or last_good
end

local function save_hosts()
    settle()
    for name, host in pairs(changed.hosts) do call('HSET', HOSTS, name, pack(host)) end
    for name, domain in pairs(changed_domains) do call('HSET', DOMAINS, name, pack(domain)) end
end
