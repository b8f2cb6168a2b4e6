# Draws rows of "marker argument primals MiB" as an SVG, with memory on a logarithmic axis.

function x(mebibytes) { return 60 + 540 * log(mebibytes / 4) / log(512) }
function y(primals) { return 320 - 300 * primals / top }

function label(atX, atY, anchor, fill, text) {
  printf "<text x='%.0f' y='%.0f' text-anchor='%s' fill='%s'>%s</text>\n", atX, atY, anchor, fill, text
}

function rule(x1, y1, x2, y2) {
  printf "<path d='M%.0f %.0fL%.0f %.0f' stroke='#ddd'/>\n", x1, y1, x2, y2
}

{
  marker[NR] = $1; argument[NR] = $2; time[NR] = $3; memory[NR] = $4
  while (top < $3) top += 10
}

END {
  colour["none"] = "#555"; colour["binomial"] = "#0072b2"
  colour["periodic"] = "#d55e00"; colour["within"] = "#009e73"
  print "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 640 370' font-family='sans-serif' font-size='12'>"
  print "<rect width='640' height='370' fill='white'/>"
  for (tick = 4; tick <= 2048; tick *= 2) {
    rule(x(tick), y(0), x(tick), y(top))
    label(x(tick), 336, "middle", "black", tick)
  }
  for (tick = 0; tick <= top; tick += top / 5) {
    rule(x(4), y(tick), x(2048), y(tick))
    label(52, y(tick) + 4, "end", "black", tick)
  }
  label(330, 358, "middle", "black", "peak memory above the primal's, in MiB")
  print "<text transform='translate(20 170) rotate(-90)' text-anchor='middle'>gradient time, in primals</text>"
  for (row = 1; row <= NR; ++row) {
    name = marker[row]; atX = x(memory[row]); atY = y(time[row])
    if (name == marker[row - 1])
      printf "<path d='M%.0f %.0fL%.0f %.0f' stroke='%s'/>\n", lastX, lastY, atX, atY, colour[name]
    else
      label(590, 24 + 16 * ++names, "end", colour[name], name)
    printf "<circle cx='%.0f' cy='%.0f' r='3' fill='%s'/>\n", atX, atY, colour[name]
    if (name != "none")
      label(atX + 4, atY + (name == "within" ? 15 : -6), "start", colour[name], argument[row])
    lastX = atX; lastY = atY
  }
  print "</svg>"
}
