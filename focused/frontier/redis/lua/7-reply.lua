-- Runs the changes, and then the question. A request may come twice, when its reply was lost.

local function run(step)
    return steps[step[1]](unpack(step, 2))
end

return function(packed)
    local request = unpack_record(packed)
    if request.crawl and call('HGET', CRAWL, 'crawl id') ~= request.crawl then return pack({lost = true}) end
    begin_request(request)
    begin_hosts()

    -- A full server refuses a script's first write and no later one, so this write comes before any other.
    if request.number then
        local repeated = call('HGET', APPLIED, me) == request.number
        call('HSET', APPLIED, me, request.number)
        if not repeated then
            for _, step in ipairs(request.changes) do run(step) end
        end
    end
    local answer = request.question and run(request.question) or false

    save_hosts()
    for name, amount in pairs(added) do
        if amount ~= 0 then call('HINCRBY', COUNTS, name, amount) end
    end
    local counts = {}
    for i, name in ipairs(TOLD) do counts[i] = count(name) end
    local stale_facts = facts_changed_since(request.changes_of_facts)
    return pack({answer = answer, now = now, counts = counts, changed = changed, stale_facts = stale_facts})
end
