-- For wrk. Arguments: a file with one review a line, and a text that every answer must have.
-- Each @@ in a review becomes a number that no other request has.
local reviews, expected, count = {}, nil, 0
local threads = {}
wrong = 0

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  expected = args[2]
  count = (os.time() % 100000) * 10000000
  for line in io.lines(args[1]) do
    local length = #line:gsub("@@", "000000000000")
    local head = "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    local pieces = {}
    for piece in (head:format(wrk.path, length) .. line .. "@@"):gmatch("(.-)@@") do
      table.insert(pieces, piece)
    end
    table.insert(reviews, pieces)
  end
end

function request()
  count = count + 1
  return table.concat(reviews[count % #reviews + 1], string.format("%012d", count))
end

function response(status, _, body)
  if status ~= 200 or not body:find(expected, 1, true) then wrong = wrong + 1 end
end

function done(summary, latency)
  local errors = summary.errors
  local failed = threads[1]:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout
  print(string.format('\n{"requests":%d,"rate":%f,"p99":%f,"failed":%d}',
    summary.requests, summary.requests / summary.duration * 1e6, latency:percentile(99) / 1000, failed))
end
