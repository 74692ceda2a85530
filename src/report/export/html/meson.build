# Each script is listed after those that it imports.
page_assets = {
  'GT_PAGE_STYLE': ['style.css'],
  'GT_SHARED_SCRIPT': [
    'script/dom.js',
    'script/units.js',
    'script/theme.js',
    'script/tooltip.js',
    'script/table.js',
    'script/chart.js',
  ],
  'GT_RUN_SCRIPT': [
    'script/run/run.js',
    'script/timeline/lane.js',
    'script/timeline/events.js',
    'script/timeline/view.js',
    'script/timeline/canvas.js',
    'script/timeline/describe.js',
    'script/timeline/arrows.js',
    'script/timeline/rows.js',
    'script/timeline/overview.js',
    'script/timeline/search.js',
    'script/timeline/keys.js',
    'script/timeline/pointer.js',
    'script/timeline/timeline.js',
    'script/run/summary.js',
    'script/run/phases.js',
    'script/run/steps.js',
    'script/run/matrix.js',
    'script/run/tables.js',
    'script/run/page.js',
  ],
  'GT_COMPARISON_SCRIPT': [
    'script/comparison/comparison.js',
    'script/comparison/plots.js',
    'script/comparison/page.js',
  ],
}

# Each list becomes a C string. A page's scripts are joined into one module, so their imports are
# commented out: an import must fit on a line, and no two files may declare the same name.
asset_strings = configuration_data()
foreach macro, names : page_assets
  text = ''
  foreach name : names
    text += fs.read(name).replace('\nimport ', '\n// import ')
  endforeach
  foreach special : ['\\', '"', '?']
    text = text.replace(special, '\\' + special)
  endforeach
  asset_strings.set(macro, '"' + text.replace('\n', '\\n') + '"')
endforeach

report_sources += configure_file(output: 'page_assets.h', configuration: asset_strings)
report_sources += files(
  'comparison_page.c',
  'document.c',
  'facts.c',
  'lanes.c',
  'run_page.c',
  'survey.c',
)
