import { gaxios } from "google-auth-library";

export type Transporter = gaxios.Gaxios;
export type RequestHeaders = Record<string, string>;

/** Sends each request once. Following a redirect would send a change, or a token, again. */
export function newTransporter(): Transporter {
  return new gaxios.Gaxios({ timeout: 30_000, redirect: "manual" });
}
