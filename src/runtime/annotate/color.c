/* Finds CSS colours by name. */
#include "runtime/annotate/color.h"

#include <lapse/color.h>

/* Sorted by name. */
static const struct lapse_named_color colors[] = {
    { "aliceblue", LAPSE_COLOR_ALICEBLUE },
    { "antiquewhite", LAPSE_COLOR_ANTIQUEWHITE },
    { "aqua", LAPSE_COLOR_AQUA },
    { "aquamarine", LAPSE_COLOR_AQUAMARINE },
    { "azure", LAPSE_COLOR_AZURE },
    { "beige", LAPSE_COLOR_BEIGE },
    { "bisque", LAPSE_COLOR_BISQUE },
    { "black", LAPSE_COLOR_BLACK },
    { "blanchedalmond", LAPSE_COLOR_BLANCHEDALMOND },
    { "blue", LAPSE_COLOR_BLUE },
    { "blueviolet", LAPSE_COLOR_BLUEVIOLET },
    { "brown", LAPSE_COLOR_BROWN },
    { "burlywood", LAPSE_COLOR_BURLYWOOD },
    { "cadetblue", LAPSE_COLOR_CADETBLUE },
    { "chartreuse", LAPSE_COLOR_CHARTREUSE },
    { "chocolate", LAPSE_COLOR_CHOCOLATE },
    { "coral", LAPSE_COLOR_CORAL },
    { "cornflowerblue", LAPSE_COLOR_CORNFLOWERBLUE },
    { "cornsilk", LAPSE_COLOR_CORNSILK },
    { "crimson", LAPSE_COLOR_CRIMSON },
    { "cyan", LAPSE_COLOR_CYAN },
    { "darkblue", LAPSE_COLOR_DARKBLUE },
    { "darkcyan", LAPSE_COLOR_DARKCYAN },
    { "darkgoldenrod", LAPSE_COLOR_DARKGOLDENROD },
    { "darkgray", LAPSE_COLOR_DARKGRAY },
    { "darkgreen", LAPSE_COLOR_DARKGREEN },
    { "darkgrey", LAPSE_COLOR_DARKGREY },
    { "darkkhaki", LAPSE_COLOR_DARKKHAKI },
    { "darkmagenta", LAPSE_COLOR_DARKMAGENTA },
    { "darkolivegreen", LAPSE_COLOR_DARKOLIVEGREEN },
    { "darkorange", LAPSE_COLOR_DARKORANGE },
    { "darkorchid", LAPSE_COLOR_DARKORCHID },
    { "darkred", LAPSE_COLOR_DARKRED },
    { "darksalmon", LAPSE_COLOR_DARKSALMON },
    { "darkseagreen", LAPSE_COLOR_DARKSEAGREEN },
    { "darkslateblue", LAPSE_COLOR_DARKSLATEBLUE },
    { "darkslategray", LAPSE_COLOR_DARKSLATEGRAY },
    { "darkslategrey", LAPSE_COLOR_DARKSLATEGREY },
    { "darkturquoise", LAPSE_COLOR_DARKTURQUOISE },
    { "darkviolet", LAPSE_COLOR_DARKVIOLET },
    { "deeppink", LAPSE_COLOR_DEEPPINK },
    { "deepskyblue", LAPSE_COLOR_DEEPSKYBLUE },
    { "dimgray", LAPSE_COLOR_DIMGRAY },
    { "dimgrey", LAPSE_COLOR_DIMGREY },
    { "dodgerblue", LAPSE_COLOR_DODGERBLUE },
    { "firebrick", LAPSE_COLOR_FIREBRICK },
    { "floralwhite", LAPSE_COLOR_FLORALWHITE },
    { "forestgreen", LAPSE_COLOR_FORESTGREEN },
    { "fuchsia", LAPSE_COLOR_FUCHSIA },
    { "gainsboro", LAPSE_COLOR_GAINSBORO },
    { "ghostwhite", LAPSE_COLOR_GHOSTWHITE },
    { "gold", LAPSE_COLOR_GOLD },
    { "goldenrod", LAPSE_COLOR_GOLDENROD },
    { "gray", LAPSE_COLOR_GRAY },
    { "green", LAPSE_COLOR_GREEN },
    { "greenyellow", LAPSE_COLOR_GREENYELLOW },
    { "grey", LAPSE_COLOR_GREY },
    { "honeydew", LAPSE_COLOR_HONEYDEW },
    { "hotpink", LAPSE_COLOR_HOTPINK },
    { "indianred", LAPSE_COLOR_INDIANRED },
    { "indigo", LAPSE_COLOR_INDIGO },
    { "ivory", LAPSE_COLOR_IVORY },
    { "khaki", LAPSE_COLOR_KHAKI },
    { "lavender", LAPSE_COLOR_LAVENDER },
    { "lavenderblush", LAPSE_COLOR_LAVENDERBLUSH },
    { "lawngreen", LAPSE_COLOR_LAWNGREEN },
    { "lemonchiffon", LAPSE_COLOR_LEMONCHIFFON },
    { "lightblue", LAPSE_COLOR_LIGHTBLUE },
    { "lightcoral", LAPSE_COLOR_LIGHTCORAL },
    { "lightcyan", LAPSE_COLOR_LIGHTCYAN },
    { "lightgoldenrodyellow", LAPSE_COLOR_LIGHTGOLDENRODYELLOW },
    { "lightgray", LAPSE_COLOR_LIGHTGRAY },
    { "lightgreen", LAPSE_COLOR_LIGHTGREEN },
    { "lightgrey", LAPSE_COLOR_LIGHTGREY },
    { "lightpink", LAPSE_COLOR_LIGHTPINK },
    { "lightsalmon", LAPSE_COLOR_LIGHTSALMON },
    { "lightseagreen", LAPSE_COLOR_LIGHTSEAGREEN },
    { "lightskyblue", LAPSE_COLOR_LIGHTSKYBLUE },
    { "lightslategray", LAPSE_COLOR_LIGHTSLATEGRAY },
    { "lightslategrey", LAPSE_COLOR_LIGHTSLATEGREY },
    { "lightsteelblue", LAPSE_COLOR_LIGHTSTEELBLUE },
    { "lightyellow", LAPSE_COLOR_LIGHTYELLOW },
    { "lime", LAPSE_COLOR_LIME },
    { "limegreen", LAPSE_COLOR_LIMEGREEN },
    { "linen", LAPSE_COLOR_LINEN },
    { "magenta", LAPSE_COLOR_MAGENTA },
    { "maroon", LAPSE_COLOR_MAROON },
    { "mediumaquamarine", LAPSE_COLOR_MEDIUMAQUAMARINE },
    { "mediumblue", LAPSE_COLOR_MEDIUMBLUE },
    { "mediumorchid", LAPSE_COLOR_MEDIUMORCHID },
    { "mediumpurple", LAPSE_COLOR_MEDIUMPURPLE },
    { "mediumseagreen", LAPSE_COLOR_MEDIUMSEAGREEN },
    { "mediumslateblue", LAPSE_COLOR_MEDIUMSLATEBLUE },
    { "mediumspringgreen", LAPSE_COLOR_MEDIUMSPRINGGREEN },
    { "mediumturquoise", LAPSE_COLOR_MEDIUMTURQUOISE },
    { "mediumvioletred", LAPSE_COLOR_MEDIUMVIOLETRED },
    { "midnightblue", LAPSE_COLOR_MIDNIGHTBLUE },
    { "mintcream", LAPSE_COLOR_MINTCREAM },
    { "mistyrose", LAPSE_COLOR_MISTYROSE },
    { "moccasin", LAPSE_COLOR_MOCCASIN },
    { "navajowhite", LAPSE_COLOR_NAVAJOWHITE },
    { "navy", LAPSE_COLOR_NAVY },
    { "oldlace", LAPSE_COLOR_OLDLACE },
    { "olive", LAPSE_COLOR_OLIVE },
    { "olivedrab", LAPSE_COLOR_OLIVEDRAB },
    { "orange", LAPSE_COLOR_ORANGE },
    { "orangered", LAPSE_COLOR_ORANGERED },
    { "orchid", LAPSE_COLOR_ORCHID },
    { "palegoldenrod", LAPSE_COLOR_PALEGOLDENROD },
    { "palegreen", LAPSE_COLOR_PALEGREEN },
    { "paleturquoise", LAPSE_COLOR_PALETURQUOISE },
    { "palevioletred", LAPSE_COLOR_PALEVIOLETRED },
    { "papayawhip", LAPSE_COLOR_PAPAYAWHIP },
    { "peachpuff", LAPSE_COLOR_PEACHPUFF },
    { "peru", LAPSE_COLOR_PERU },
    { "pink", LAPSE_COLOR_PINK },
    { "plum", LAPSE_COLOR_PLUM },
    { "powderblue", LAPSE_COLOR_POWDERBLUE },
    { "purple", LAPSE_COLOR_PURPLE },
    { "rebeccapurple", LAPSE_COLOR_REBECCAPURPLE },
    { "red", LAPSE_COLOR_RED },
    { "rosybrown", LAPSE_COLOR_ROSYBROWN },
    { "royalblue", LAPSE_COLOR_ROYALBLUE },
    { "saddlebrown", LAPSE_COLOR_SADDLEBROWN },
    { "salmon", LAPSE_COLOR_SALMON },
    { "sandybrown", LAPSE_COLOR_SANDYBROWN },
    { "seagreen", LAPSE_COLOR_SEAGREEN },
    { "seashell", LAPSE_COLOR_SEASHELL },
    { "sienna", LAPSE_COLOR_SIENNA },
    { "silver", LAPSE_COLOR_SILVER },
    { "skyblue", LAPSE_COLOR_SKYBLUE },
    { "slateblue", LAPSE_COLOR_SLATEBLUE },
    { "slategray", LAPSE_COLOR_SLATEGRAY },
    { "slategrey", LAPSE_COLOR_SLATEGREY },
    { "snow", LAPSE_COLOR_SNOW },
    { "springgreen", LAPSE_COLOR_SPRINGGREEN },
    { "steelblue", LAPSE_COLOR_STEELBLUE },
    { "tan", LAPSE_COLOR_TAN },
    { "teal", LAPSE_COLOR_TEAL },
    { "thistle", LAPSE_COLOR_THISTLE },
    { "tomato", LAPSE_COLOR_TOMATO },
    { "turquoise", LAPSE_COLOR_TURQUOISE },
    { "violet", LAPSE_COLOR_VIOLET },
    { "wheat", LAPSE_COLOR_WHEAT },
    { "white", LAPSE_COLOR_WHITE },
    { "whitesmoke", LAPSE_COLOR_WHITESMOKE },
    { "yellow", LAPSE_COLOR_YELLOW },
    { "yellowgreen", LAPSE_COLOR_YELLOWGREEN },
};

const struct lapse_named_color *lapse_named_color_find(const char *name, size_t name_bytes)
{
    char lower[sizeof colors[0].name] = { 0 };
    if (name_bytes >= sizeof lower)
        return NULL;
    for (size_t i = 0; i < name_bytes; i++)
        lower[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);

    size_t low = 0, high = sizeof colors / sizeof colors[0];
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = __builtin_memcmp(lower, colors[middle].name, sizeof lower);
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
