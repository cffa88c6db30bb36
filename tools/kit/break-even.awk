# Reads rows of KIND EVENTS CPU_SECONDS CUDA_SECONDS, by rising size, and prints the size from which
# CUDA stays ahead, interpolated between the two rows around it.
{
  gain = $3 - $4
  if (gain <= 0) verdict = "none up to " $2 " events"
  else if (NR == 1) verdict = "below " $2 " events"
  else if (last_gain <= 0) verdict = sprintf("%d events", events + ($2 - events) * last_gain / (last_gain - gain))
  kind = $1
  events = $2
  last_gain = gain
}
END { print kind ": break-even: " verdict (kind == "pack" ? " (the value for --gpu-min-events)" : "") }
