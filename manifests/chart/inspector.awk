function text(path,  line, all) {
  while ((getline line < path) > 0) all = all line "\n"
  close(path)
  return all
}
function need(value) {
  if (value == "") exit 1
  return value
}
function counters(now,  rows, names, values, i, j, n) {
  n = split(need(text("/proc/net/snmp")), rows, "\n")
  for (i = 1; i < n; i += 2) {
    split(rows[i], names, " ")
    for (j = split(rows[i + 1], values, " "); j > 1; j--) now[names[1] names[j]] = values[j]
  }
  for (i = split(text("/proc/net/snmp6") text("/proc/net/dev"), rows, "\n"); i > 0; i--)
    if (split(rows[i], values, " ") > 1) now[values[1]] = values[values[1] == "lo:" ? 3 : 2]
  now["datagrams"] = need(now["Udp:InDatagrams"]) + need(now["Udp:OutDatagrams"]) + now["Icmp:OutEchos"]
  now["datagrams"] += now["Udp6InDatagrams"] + now["Udp6OutDatagrams"] + now["Icmp6OutEchos"]
  split(need(text("/proc/loadavg")), values, " ")
  now["pids"] = need(values[5]) - own
}
function grown(name) {
  return need(last[name]) - need(first[name])
}
function uptime(  values) {
  split(need(text("/proc/uptime")), values, " ")
  return values[1]
}
function processes(  list, paths, stat, field, i, ticks) {
  own++
  "echo /proc/[0-9]*" | getline list
  close("echo /proc/[0-9]*")
  roots = 0
  for (i = split(list, paths, " "); i > 0; i--) {
    stat = text(paths[i] "/stat")
    if (!sub(/^.*\) /, "", stat) || paths[i] == self) continue
    split(stat, field, " ")
    ticks += field[12] + field[13] + field[14] + field[15]
    if (field[2] == 0) roots++
  }
  return ticks + 0
}
function sockets(kind,  rows, field, i, port, key) {
  for (i = split(need(text("/proc/net/" kind)) text("/proc/net/" kind "6"), rows, "\n"); i > 0; i--) {
    if (split(rows[i], field, " ") < 10 || field[1] == "sl" || field[4] == "06") continue
    key = kind field[2] field[3]
    if (field[4] == "0A") listening[substr(field[2], length(field[2]) - 3)] = sample
    else if (field[3] !~ /:0000/ && seen[key] != sample) {
      if (seen[key] && !held[key]++) holds++
      seen[key] = sample
    }
  }
}
BEGIN {
  split(need(text("/proc/self/stat")), mine, " ")
  self = "/proc/" mine[1]
  start = uptime()
  ticks = processes()
  counters(first)
  for (sample = 1; ; sample++) {
    sockets("tcp")
    sockets("udp")
    left = start + ARGV[1] - uptime()
    if (left <= 0) break
    own++
    if (system("exec sleep " (left > 4 ? 5 : int(left) + 1))) exit 1
  }
  counters(last)
  ticks = processes() - ticks
  for (port in listening) if (listening[port] == sample && count++ < 8) ports = ports (ports ? "," : "") port
  if (text("/proc/self/mountinfo") ~ /hidepid=/) roots = 0
  looped = first["lo:"] - 2 * (need(first["Tcp:AttemptFails"]) + need(first["Udp:NoPorts"]) + first["Udp6NoPorts"])
  out = "/dev/termination-log"
  printf "seconds=%d ports=%s roots=%d ticks=%d started=%d ", uptime() - start, ports, roots, ticks, grown("pids") > out
  printf "held=%d opened=%d accepted=%d ", holds, grown("Tcp:ActiveOpens"), grown("Tcp:PassiveOpens") > out
  printf "datagrams=%d looped=%d loopedBefore=%.0f ", grown("datagrams"), grown("lo:"), (looped > 0 ? looped : 0) > out
  printf "openedBefore=%.0f ", first["Tcp:ActiveOpens"] - first["Tcp:AttemptFails"] > out
  printf "acceptedBefore=%.0f end", first["Tcp:PassiveOpens"] > out
}
