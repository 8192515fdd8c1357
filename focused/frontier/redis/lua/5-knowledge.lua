-- What workers tell each other besides URLs: facts, the link model's lessons, the pages that the page model is fitted
-- on, the sentences that tell a trap, and enough of each page to find copies.

local FACTS, LESSONS = prefix .. 'facts', prefix .. 'lessons'
local PAGES, DIGESTS, WORDINGS, SHINGLES = prefix .. 'pages', prefix .. 'digests', prefix .. 'wordings', prefix .. 'shingles'
local IDENTITIES = prefix .. 'identities'

-- Workers cache facts, so the names of those that changed last are logged.
local CHANGED_FACTS = prefix .. 'changed facts'

local function log_fact(name)
    bump('facts', 1)
    call('RPUSH', CHANGED_FACTS, name)
    call('LTRIM', CHANGED_FACTS, '-1000', '-1')
end

-- Gives the names of the facts that have changed since there were so many changes, or false if the log can't tell.
local function facts_changed_since(changes)
    local missed = count('facts') - changes
    local names = missed > 0 and call('LRANGE', CHANGED_FACTS, -missed, '-1') or {}
    return #names == missed and names
end

function steps.put_fact(name, packed, only_if_new)
    log_fact(name)
    call(only_if_new and 'HSETNX' or 'HSET', FACTS, name, packed)
    if not only_if_new then changed.facts[name] = packed end
end

function steps.count_fact(name, amount)
    steps.put_fact(name, pack((read(FACTS, name) or 0) + amount))
end

function steps.take_fact(name)
    local packed = call('HGET', FACTS, name)
    if packed then
        call('HDEL', FACTS, name)
        log_fact(name)
        changed.facts[name] = false
    end
    return packed
end

-- A position in the log counts the lessons that have been dropped from its start too.
function steps.log_lesson(with_worker)
    call('RPUSH', LESSONS, with_worker)
end

-- Gives the new position, a snapshot or false, the lessons, and whether more are left.
function steps.lessons(position, own_too)
    local dropped, snapshot = count('lessons dropped'), false
    if position < dropped then
        snapshot, position, own_too = call('HGET', CRAWL, 'link model'), count('lessons in snapshot'), true
    end
    local last, lessons = dropped + call('LLEN', LESSONS), {}
    local found = call('LRANGE', LESSONS, position - dropped, position - dropped + 99)
    for _, packed in ipairs(found) do
        local lesson = unpack_record(packed)
        if own_too or lesson[1] ~= me then lessons[#lessons + 1] = lesson[2] end
    end
    position = math.min(position + #found, last)
    return {position, snapshot, lessons, position < last}
end

function steps.claim_checkpoint(position, gap)
    if position < count('checkpoint claimed') + gap then return false end
    bump('checkpoint claimed', position - count('checkpoint claimed'))
    return true
end

-- The lessons since the last snapshot stay, so a worker that lags a little need not start over.
function steps.checkpoint(position, snapshot)
    local before = count('lessons in snapshot')
    if position < before or position > count('lessons dropped') + call('LLEN', LESSONS) then return end
    call('HSET', CRAWL, 'link model', snapshot)
    call('LTRIM', LESSONS, before - count('lessons dropped'), -1)
    bump('lessons dropped', before - count('lessons dropped'))
    bump('lessons in snapshot', position - before)
end

function steps.restore_lessons(snapshot, lessons)
    if call('HEXISTS', CRAWL, 'link model') + call('LLEN', LESSONS) > 0 then return end
    if snapshot then call('HSET', CRAWL, 'link model', snapshot) end
    for _, lesson in ipairs(lessons) do steps.log_lesson(pack({me, lesson})) end
end

local FEATURES, DRAWN, BEST, ROUND = prefix .. 'features', prefix .. 'drawn', prefix .. 'best', prefix .. 'round'

-- A name is a hash, so those that sort last are an even draw. A page is kept while either set has it.
function steps.offer_page(name, features, promise, most_drawn, most_best)
    bump('offered', 1)
    call('HSETNX', FEATURES, name, features)
    call('ZADD', DRAWN, 0, name)
    call('ZADD', BEST, 'NX', promise, name)
    for _, set in ipairs({{DRAWN, most_drawn, BEST}, {BEST, most_best, DRAWN}}) do
        local dropped = call('ZCARD', set[1]) > set[2] and call('ZPOPMIN', set[1])[1]
        if dropped and not call('ZSCORE', set[3], dropped) then call('HDEL', FEATURES, dropped) end
    end
end

-- Gives the number of the latest round, which is this one unless a later has begun, and its pages.
function steps.round_pages(number)
    local latest = tonumber(call('HGET', ROUND, 'number'))
    if not latest or latest < number then
        latest = number
        call('HSET', ROUND, 'number', number, 'pages', pack(call('HVALS', FEATURES)))
    end
    return {latest, read(ROUND, 'pages')}
end

local function forget_offered_pages()
    call('DEL', FEATURES, DRAWN, BEST, ROUND)
    bump('offered', -count('offered'))
end

local SENTENCES = prefix .. 'sentences'

function steps.log_sentences(hashes, most)
    call('RPUSH', SENTENCES, pack({me, hashes}))
    call('LTRIM', SENTENCES, -most, -1)
    bump('sentences', 1)
end

-- Gives the new position, and what other workers have logged since this one.
function steps.sentences(position)
    local last, batches = count('sentences'), {}
    for _, packed in ipairs(last > position and call('LRANGE', SENTENCES, position - last, -1) or {}) do
        local batch = unpack_record(packed)
        if batch[1] ~= me then batches[#batches + 1] = batch[2] end
    end
    return {last, batches}
end

-- Adds a key to the list in each of these fields that has room for it. `lists` are what they hold, if that is known.
local function list_at(hash, fields, key, most, lists)
    local longer = {}
    lists = lists or read_many(hash, fields)
    for i, field in ipairs(fields) do
        local joined = lists[i] or ''
        if #joined < 8 * most and not string.find(joined, key, 1, true) then
            longer[#longer + 1] = field
            longer[#longer + 1] = joined .. key
        end
    end
    write_many('HSET', hash, longer)
end

function steps.note_page(key, row, digest)
    call('HSET', PAGES, key, row)
    if digest then list_at(DIGESTS, {digest}, key, 4) end
end

function steps.index_under(key, sketch, limits, lists)
    list_at(SHINGLES, {unpack(sketch, 1, math.min(#sketch, limits.indexed))}, key, limits.per_shingle, lists)
end

function steps.restore_identity(key, identity)
    call('HSETNX', IDENTITIES, key, identity)
end

function steps.index_page(key, row, wording, identity, sketch, limits, lists)
    steps.note_page(key, row)
    call('HSET', WORDINGS, key, wording)
    call('HSET', IDENTITIES, key, identity)
    steps.index_under(key, sketch, limits, lists)
end

-- Gives the shingles that other pages share with this one. If none shares enough, the page is indexed in the same
-- step, so that of two copies that are judged at the same moment, the second finds the first.
function steps.similar(key, row, wording, identity, sketch, limits)
    local votes, found, lists = {}, {}, read_many(SHINGLES, sketch)
    for _, joined in ipairs(lists) do
        for at = 1, joined and #joined or 0, 8 do
            local other = string.sub(joined, at, at + 7)
            votes[other] = (votes[other] or 0) + 1
            if other ~= key and votes[other] >= limits.fewest_shared then found[other] = votes[other] end
        end
    end
    if not next(found) then steps.index_page(key, row, wording, identity, sketch, limits, lists) end
    return found
end
