#include "bench/cliffs/map.h"

enum { LEFT = 160, TOP = 92, CELL_WIDTH = 34, CELL_HEIGHT = 16, KEY_WIDTH = 90 };

static const struct {
  double most;
  const char *label, *colour;
} bands[] = {{1.5, "up to 1.5", "#cfe3f3"},
             {2, "up to 2", "#f3f1e4"},
             {3, "up to 3", "#fbdc9a"},
             {6, "up to 6", "#f29a62"},
             {INFINITY, "over 6", "#d9534a"}};

static void draw_cell(Text *svg, int x, int y, int width, double ratio, const char *label) {
  int band = 0;
  while (ratio > bands[band].most) band++;
  text_line(svg,
            "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"/>"
            "<text x=\"%d\" y=\"%d\">%s</text>",
            x, y, width - 1, CELL_HEIGHT - 1, bands[band].colour, x + width / 2, y + 11, label);
}

void draw_map(Results results, const char *title, Text *svg) {
  Arena *arena = svg->arena;
  int columns = results.items[0].points.count, key_right = LEFT + KEY_WIDTH * COUNT_OF(bands);
  text_line(svg,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" fill=\"#222\" "
            "font-family=\"sans-serif\" font-size=\"10.5\" text-anchor=\"middle\">",
            (int)fmax(LEFT + CELL_WIDTH * columns, key_right) + 20,
            TOP + CELL_HEIGHT * results.count + 10);
  text_line(svg, "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>");
  text_line(svg,
            "<text x=\"12\" y=\"20\" font-size=\"13\" font-weight=\"bold\" "
            "text-anchor=\"start\">%s</text>",
            title);
  for (int band = 0; band < COUNT_OF(bands); band++)
    draw_cell(svg, LEFT + KEY_WIDTH * band, 30, KEY_WIDTH, bands[band].most, bands[band].label);
  text_line(svg, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">Row length</text>", LEFT - 6,
            TOP - 5);
  for (int i = 0; i < columns; i++)
    text_line(svg,
              "<text transform=\"translate(%d %d) rotate(-45)\" text-anchor=\"start\">%lld</text>",
              LEFT + CELL_WIDTH * i + CELL_WIDTH / 2 - 2, TOP - 4,
              (long long)results.items[0].points.items[i].length);
  int y = TOP;
  ARRAY_EACH (series, results) {
    text_line(svg, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>", LEFT - 6, y + 11,
              series->name);
    for (int i = 0; i < columns; i++) {
      double ratio = over_floor(&series->points.items[i]);
      draw_cell(svg, LEFT + CELL_WIDTH * i, y, CELL_WIDTH, ratio,
                arena_format(arena, "%.*f", ratio < 9.95, ratio));
    }
    y += CELL_HEIGHT;
  }
  text_line(svg, "</svg>");
}
