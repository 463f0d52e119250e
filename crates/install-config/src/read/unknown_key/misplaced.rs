//! Finds where a key belongs, if it is the name of a field in another part of the config.

use crate::fields::{AGENT, Field, NMSTATE, ValueType};

/// The most fields that are suggested for one misplaced key.
const MAX_SUGGESTIONS: usize = 3;
/// The most edits that turn a typo into a field's name.
const MAX_TYPO_DISTANCE: usize = 2;

/// The fields on the way from the top level to a field, including that field.
type Route = Vec<&'static Field>;

/// Returns the advice to move `key`, if a field of that name exists elsewhere. The key is in the
/// mapping at the config path `container`, whose field is `parent`. Only fields for which `applies`
/// is true are suggested.
pub(crate) fn other_levels(
    container: &str,
    key: &str,
    parent: &Field,
    applies: impl Fn(&Field) -> bool,
) -> Option<String> {
    let is_usable = |field: &Field| applies(field) && !field.is_deprecated();
    one_level_down(key, parent, &is_usable)
        .or_else(|| one_level_up(container, key, &is_usable))
        .or_else(|| anywhere(container, key, parent, &is_usable))
}

fn one_level_down(key: &str, parent: &Field, is_usable: &dyn Fn(&Field) -> bool) -> Option<String> {
    let mut sections = Vec::from_iter(parent.children().iter().filter(|field| is_usable(field)));
    // A top-level `name` is most likely the cluster's name.
    sections.sort_by_key(|section| (section.path != "metadata", section.is_list()));
    let paths = sections.into_iter().filter_map(|section| {
        let field = section.child(key).filter(|field| is_usable(field))?;
        Some(format!("{}.{}", step(section), field.name()))
    });
    suggest(paths.collect())
}

fn one_level_up(container: &str, key: &str, is_usable: &dyn Fn(&Field) -> bool) -> Option<String> {
    if container.is_empty() {
        return None;
    }
    let (outer, own) = container.rsplit_once('.').unwrap_or(("", container));
    let field = Field::find(outer)
        .ok()?
        .child(key)
        .filter(|field| is_usable(field))?;
    let path = [outer, field.name()].join(".");
    let path = path.trim_start_matches('.');
    // A section that is repeated inside itself cannot be moved up beside itself.
    (path != container).then(|| format!("did you mean {path}? Move the key out of {own}"))
}

/// Suggests the fields named `key` that are nearest to `container`, unless `key` is more likely a
/// typo of one of `parent`'s own fields.
fn anywhere(
    container: &str,
    key: &str,
    parent: &Field,
    is_usable: &dyn Fn(&Field) -> bool,
) -> Option<String> {
    if parent.path.starts_with(AGENT) || parent.path.starts_with(NMSTATE) {
        return None;
    }
    let mut routes = Vec::new();
    search(
        Field::root(),
        key,
        is_usable,
        &mut Route::new(),
        &mut routes,
    );
    if routes.is_empty()
        || parent
            .children()
            .iter()
            .any(|field| is_typo(key, field.name()))
    {
        return None;
    }

    let here = Vec::from_iter(
        container
            .split('.')
            .filter_map(|part| part.split('[').next()),
    );
    let own_platform = here.iter().skip_while(|name| **name != "platform").nth(1);
    routes.retain(|route| match (platform_index(route), own_platform) {
        (Some(index), Some(own)) => route[index].name() == *own,
        _ => true,
    });
    let distance = |route: &Route| {
        let pairs = route.iter().zip(&here);
        let shared = pairs
            .take_while(|(field, name)| field.name() == **name)
            .count();
        here.len() + route.len() - 2 * shared
    };
    let nearest = routes.iter().map(distance).min()?;
    // A section that is repeated inside itself is on the way to `container`.
    let is_outer = |route: &Route| distance(route) + route.len() == here.len();
    routes.retain(|route| distance(route) == nearest && !is_outer(route));

    // The config's platform is not known here, so a field of several platforms is suggested once.
    let mut paths = Vec::from_iter(
        routes
            .iter()
            .map(|route| path(route, routes.len() > 1 && own_platform.is_none())),
    );
    paths.dedup();
    suggest(paths)
}

/// Adds to `found` the route to each field named `key` below `parent`, whose route is `route`.
fn search(
    parent: &Field,
    key: &str,
    is_usable: &dyn Fn(&Field) -> bool,
    route: &mut Route,
    found: &mut Vec<Route>,
) {
    for field in parent.children().iter().filter(|field| is_usable(field)) {
        route.push(field);
        if field.name().eq_ignore_ascii_case(key) {
            found.push(route.clone());
        }
        search(field, key, is_usable, route, found);
        route.pop();
    }
}

/// Returns whether `key` is `name` with a few letters wrong. A short name allows fewer.
fn is_typo(key: &str, name: &str) -> bool {
    let distance = strsim::osa_distance(&key.to_lowercase(), &name.to_lowercase());
    distance <= MAX_TYPO_DISTANCE.min(name.len() / 4)
}

/// Returns the index in `route` of a platform's section, such as `aws`, if the route goes through one.
fn platform_index(route: &Route) -> Option<usize> {
    let index = route.iter().position(|field| field.name() == "platform")? + 1;
    (index + 1 < route.len()).then_some(index)
}

/// Returns the config path of `route`. With `is_any_platform`, PLATFORM replaces a platform's name.
fn path(route: &Route, is_any_platform: bool) -> String {
    let mut steps = Vec::from_iter(route.iter().map(|field| step(field)));
    if let (Some(last), Some(field)) = (steps.last_mut(), route.last()) {
        *last = field.name().into();
    }
    if let Some(index) = platform_index(route).filter(|_| is_any_platform) {
        steps[index] = "PLATFORM".into();
    }
    steps.join(".")
}

/// Returns how a path is written up to the keys of `section`, such as `hosts[]`.
fn step(section: &Field) -> String {
    let item = match section.item_type {
        ValueType::ObjectMap => ".NAME",
        _ if section.is_list() => "[]",
        _ => "",
    };
    format!("{}{item}", section.name())
}

fn suggest(mut paths: Vec<String>) -> Option<String> {
    paths.truncate(MAX_SUGGESTIONS);
    (!paths.is_empty()).then(|| format!("did you mean {}?", paths.join(" or ")))
}
