# Reads rows of KIND EVENTS CPU_SECONDS CUDA_SECONDS AUTO_SECONDS AUTO_WINNER, by rising size.
# For cuda, it prints the size from which that stays ahead, interpolated between two rows.
# Where auto loses it takes the CPU's time, so there it can only name the first size that paid.
{
  gain = $3 - $4
  if (gain <= 0) cuda = "none up to " $2 " events"
  else if (NR == 1) cuda = "below " $2 " events"
  else if (last_gain <= 0) cuda = sprintf("%d events", events + ($2 - events) * last_gain / (last_gain - gain))

  pays = $6 == "cuda" && $5 < $3
  if (!pays) auto = "none up to " $2 " events"
  else if (!paid) auto = $2 " events"

  kind = $1
  events = $2
  last_gain = gain
  paid = pays
}
END {
  if (NR == 0) exit
  print kind ": break-even for cuda: " cuda
  print kind ": break-even for auto: " auto (kind == "pack" ? " (the value for --gpu-min-events)" : "")
}
