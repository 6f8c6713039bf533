// Prints a pprof file as JSON, through a decoder that is not Lapse's: node pprof-lines.js PREFIX FILE
const [prefix, path] = process.argv.slice(2);
const { Profile } = require(require.resolve("pprof-format", { paths: [prefix] }));
const profile = Profile.decode(require("fs").readFileSync(path));
const text = (index) => profile.stringTable.strings[Number(index)];
const byId = (items) => new Map(items.map((item) => [Number(item.id), item]));
const [functions, locations] = [byId(profile.function), byId(profile.location)];
const title = (line) => `${text(functions.get(Number(line.functionId)).name)}:${line.line}`;
console.log(
  JSON.stringify({
    units: profile.sampleType.map((unit) => `${text(unit.type)}/${text(unit.unit)}`),
    samples: profile.sample.map((sample) => ({
      stack: sample.locationId.map((id) => locations.get(Number(id)).line.map(title).join("+")).join(" "),
      values: sample.value.map(Number),
      tags: sample.label.map((label) => `${text(label.key)}=${text(label.str)}`),
    })),
  }),
);
