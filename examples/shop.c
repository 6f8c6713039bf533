/* Prices 2,000 orders from a catalogue, slowly. It has no annotations: docs/tutorial.md adds them, and speeds it up. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PRODUCTS = 10000, ORDERS = 2000, ITEMS = 10 };

static struct product {
    char code[16];
    double price;
} catalogue[PRODUCTS];

static const struct product *find_product(const char *code)
{
    for (int i = 0; i < PRODUCTS; i++)
        if (strcmp(catalogue[i].code, code) == 0)
            return &catalogue[i];
    abort();
}

static double exchange_rate(const char *currency)
{
    if (strcmp(currency, "USD") == 0)
        return 1;
    usleep(1000); /* stands for a request to a bank's server */
    return 0.9;
}

static double price_order(const char *currency)
{
    double total = 0;
    for (int i = 0; i < ITEMS; i++) {
        char code[16];
        snprintf(code, sizeof code, "SKU-%05ld", random() % PRODUCTS);
        total += find_product(code)->price * exchange_rate(currency);
    }
    return total;
}

int main(void)
{
    for (int i = 0; i < PRODUCTS; i++) {
        snprintf(catalogue[i].code, sizeof catalogue[i].code, "SKU-%05d", i);
        catalogue[i].price = 1 + i % 50;
    }
    double takings = 0;
    for (int i = 0; i < ORDERS; i++)
        takings += price_order(random() % 50 ? "USD" : "CHF");
    printf("Took %.2f for %d orders.\n", takings, ORDERS);
    return 0;
}
