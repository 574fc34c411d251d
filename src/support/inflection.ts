/** `Ci::HTTPExport` gives `ci_http_export`, or with another separator `ci-http-export`. */
export function lowerWords(name: string, separator = '_'): string {
  return name.replaceAll(/::|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, separator).toLowerCase();
}
