# Each script comes after those that it imports.
set(scripts
  format.js dom.js theme.js address.js sampling.js names.js history.js data.js tooltip.js surface.js
  axes.js lanes.js chart_painter.js chart.js box_map.js heat_map.js chunks.js flame.js table.js
  stacks.js site_table.js selection.js block.js layout.js segments.js holders.js moment.js
  tensor_painter.js pool_areas.js pool_scene.js pool_chart.js advice.js findings.js pool.js run.js
  diff.js main.js)
set(folder ${CMAKE_CURRENT_SOURCE_DIR}/page)
set(embed ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake)
list(TRANSFORM scripts PREPEND ${folder}/ OUTPUT_VARIABLE script_paths)
add_custom_command(OUTPUT page_source.cpp
  COMMAND ${CMAKE_COMMAND} -Dfolder=${folder} "-Dscripts=${scripts}" -Doutput=page_source.cpp -P ${embed}
  DEPENDS ${embed} ${folder}/page.html ${folder}/page.css ${script_paths}
  VERBATIM)

add_library(memprof_page OBJECT page_source.cpp)
