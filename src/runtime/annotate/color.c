/* Finds CSS colours by name. */
#include "runtime/annotate/color.h"

#include "format/compiler.h"

#include <lapse/color.h>

/* Sorted by name. */
/* clang-format off */
#define C(name) { #name, LAPSE_COLOR_##name }
static const struct lapse_named_color colors[] = {
    C(ALICEBLUE), C(ANTIQUEWHITE), C(AQUA), C(AQUAMARINE), C(AZURE), C(BEIGE), C(BISQUE), C(BLACK), C(BLANCHEDALMOND),
    C(BLUE), C(BLUEVIOLET), C(BROWN), C(BURLYWOOD), C(CADETBLUE), C(CHARTREUSE), C(CHOCOLATE), C(CORAL),
    C(CORNFLOWERBLUE), C(CORNSILK), C(CRIMSON), C(CYAN), C(DARKBLUE), C(DARKCYAN), C(DARKGOLDENROD), C(DARKGRAY),
    C(DARKGREEN), C(DARKGREY), C(DARKKHAKI), C(DARKMAGENTA), C(DARKOLIVEGREEN), C(DARKORANGE), C(DARKORCHID),
    C(DARKRED), C(DARKSALMON), C(DARKSEAGREEN), C(DARKSLATEBLUE), C(DARKSLATEGRAY), C(DARKSLATEGREY), C(DARKTURQUOISE),
    C(DARKVIOLET), C(DEEPPINK), C(DEEPSKYBLUE), C(DIMGRAY), C(DIMGREY), C(DODGERBLUE), C(FIREBRICK), C(FLORALWHITE),
    C(FORESTGREEN), C(FUCHSIA), C(GAINSBORO), C(GHOSTWHITE), C(GOLD), C(GOLDENROD), C(GRAY), C(GREEN), C(GREENYELLOW),
    C(GREY), C(HONEYDEW), C(HOTPINK), C(INDIANRED), C(INDIGO), C(IVORY), C(KHAKI), C(LAVENDER), C(LAVENDERBLUSH),
    C(LAWNGREEN), C(LEMONCHIFFON), C(LIGHTBLUE), C(LIGHTCORAL), C(LIGHTCYAN), C(LIGHTGOLDENRODYELLOW), C(LIGHTGRAY),
    C(LIGHTGREEN), C(LIGHTGREY), C(LIGHTPINK), C(LIGHTSALMON), C(LIGHTSEAGREEN), C(LIGHTSKYBLUE), C(LIGHTSLATEGRAY),
    C(LIGHTSLATEGREY), C(LIGHTSTEELBLUE), C(LIGHTYELLOW), C(LIME), C(LIMEGREEN), C(LINEN), C(MAGENTA), C(MAROON),
    C(MEDIUMAQUAMARINE), C(MEDIUMBLUE), C(MEDIUMORCHID), C(MEDIUMPURPLE), C(MEDIUMSEAGREEN), C(MEDIUMSLATEBLUE),
    C(MEDIUMSPRINGGREEN), C(MEDIUMTURQUOISE), C(MEDIUMVIOLETRED), C(MIDNIGHTBLUE), C(MINTCREAM), C(MISTYROSE),
    C(MOCCASIN), C(NAVAJOWHITE), C(NAVY), C(OLDLACE), C(OLIVE), C(OLIVEDRAB), C(ORANGE), C(ORANGERED), C(ORCHID),
    C(PALEGOLDENROD), C(PALEGREEN), C(PALETURQUOISE), C(PALEVIOLETRED), C(PAPAYAWHIP), C(PEACHPUFF), C(PERU), C(PINK),
    C(PLUM), C(POWDERBLUE), C(PURPLE), C(REBECCAPURPLE), C(RED), C(ROSYBROWN), C(ROYALBLUE), C(SADDLEBROWN), C(SALMON),
    C(SANDYBROWN), C(SEAGREEN), C(SEASHELL), C(SIENNA), C(SILVER), C(SKYBLUE), C(SLATEBLUE), C(SLATEGRAY), C(SLATEGREY),
    C(SNOW), C(SPRINGGREEN), C(STEELBLUE), C(TAN), C(TEAL), C(THISTLE), C(TOMATO), C(TURQUOISE), C(VIOLET), C(WHEAT),
    C(WHITE), C(WHITESMOKE), C(YELLOW), C(YELLOWGREEN),
};
/* clang-format on */

const struct lapse_named_color *lapse_named_color_find(const char *name, size_t name_bytes)
{
    char upper[sizeof colors[0].name] = { 0 };
    if (name_bytes >= sizeof upper)
        return NULL;
    for (size_t i = 0; i < name_bytes; i++)
        upper[i] = (char)(name[i] >= 'a' && name[i] <= 'z' ? name[i] - 'a' + 'A' : name[i]);

    size_t low = 0, high = LAPSE_COUNT(colors);
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = __builtin_memcmp(upper, colors[middle].name, sizeof upper);
        if (order == 0)
            return &colors[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

uint32_t lapse_color_find(const char *name)
{
    const struct lapse_named_color *color = name ? lapse_named_color_find(name, __builtin_strlen(name)) : NULL;
    return color ? color->argb : 0;
}
