/** For how long figures by the minute are kept. */
export const METRIC_HOURS = 8;
