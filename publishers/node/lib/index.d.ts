/**
 * Loading this module publishes the thread's garbage collections to the tenured daemon. Most
 * programs need none of its functions. They act on the calling thread alone, and never throw.
 * @module
 */

/** Why nothing is published, or `undefined` if all is well. Having no daemon is not an error. */
export function error(): string | undefined;

/** Stops publishing. To the daemon, this runtime has exited. */
export function stop(): void;

/** Publishes again after {@link stop}, and returns whether it is publishing. */
export function start(): boolean;
